import { InvalidArgumentError } from 'commander';

export function parseAmount(text: string): number {
  if (!(Number(text) > 0 && Number.isFinite(Number(text)))) throw new InvalidArgumentError('Give a number above 0.');
  return Number(text);
}

export function parseCount(text: string): number {
  if (!Number.isInteger(parseAmount(text))) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}
