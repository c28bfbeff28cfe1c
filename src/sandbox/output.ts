/** Keeps the start and the end of a stream, in memory that does not grow with it. */
export class BoundedOutput {
  readonly #half: number;
  /** The start, then a ring that holds the end. Pages that are never written cost nothing. */
  readonly #bytes: Buffer;
  #total = 0;

  constructor(limitBytes: number) {
    this.#half = Math.ceil(limitBytes / 2);
    this.#bytes = Buffer.allocUnsafeSlow(this.#half * 2);
  }

  get truncated(): boolean {
    return this.#total > this.#bytes.length;
  }

  add(chunk: Buffer): void {
    for (let done = 0; done < chunk.length; ) {
      const copied = chunk.copy(this.#bytes, this.#position(), done);
      done += copied;
      this.#total += copied;
    }
  }

  text(): string {
    if (!this.truncated) return this.#bytes.toString('utf8', 0, this.#total);
    const oldest = this.#position();
    const end = Buffer.concat([this.#bytes.subarray(oldest), this.#bytes.subarray(this.#half, oldest)]);
    const omitted = this.#total - this.#bytes.length;
    return `${this.#bytes.toString('utf8', 0, this.#half)}\n[${omitted} bytes of output omitted]\n${end.toString()}`;
  }

  #position(): number {
    return this.#total < this.#half ? this.#total : this.#half + (this.#total % this.#half);
  }
}
