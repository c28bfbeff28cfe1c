import { usePostgres } from '../support/postgres.ts';
import { testPages } from './pages.ts';

testPages(usePostgres().settings);
