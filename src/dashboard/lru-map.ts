/** A map that forgets its least recently set entry when it is full. */
export class LruMap<Value> extends Map<string, Value> {
  readonly #maxSize: number;

  constructor(maxSize: number) {
    super();
    this.#maxSize = maxSize;
  }

  override set(key: string, value: Value): this {
    this.delete(key);
    const [oldest = ''] = this.keys();
    if (this.size >= this.#maxSize) this.delete(oldest);
    return super.set(key, value);
  }
}
