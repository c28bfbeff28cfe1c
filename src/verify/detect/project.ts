export { digest } from '../../ecosystems/shared/tree.ts';
