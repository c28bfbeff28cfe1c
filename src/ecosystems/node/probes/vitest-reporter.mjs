// Vitest loads a reporter through Vite, as a module of its own; `require` reaches the probe that is already running.
import { createRequire } from 'node:module';

export default createRequire(import.meta.url)('./vitest.cjs').Reporter;
