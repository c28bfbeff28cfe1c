import { sqlite } from '../support/stores.ts';
import { testPages } from './pages.ts';

testPages(sqlite);
