/** Results by the whole text that they were made from, so none is ever stale. What was used longest ago makes room. */
export class TextCache<T> {
  /** The least recently used first. */
  private readonly entries = new Map<string, T>();
  private readonly maxEntries: number;
  private readonly maxCharacters: number;
  private characters = 0;

  constructor(maxEntries: number, maxCharacters: number) {
    this.maxEntries = maxEntries;
    this.maxCharacters = maxCharacters;
  }

  /** `make` is not asked again for a text that is still here. If it throws, nothing is kept. */
  get(text: string, make: () => T): T {
    const { entries } = this;
    const known = entries.get(text);
    if (known !== undefined) {
      entries.delete(text);
      entries.set(text, known);
      return known;
    }
    const made = make();
    if (text.length > this.maxCharacters) return made;
    entries.set(text, made);
    this.characters += text.length;
    for (const oldest of entries.keys()) {
      if (entries.size <= this.maxEntries && this.characters <= this.maxCharacters) break;
      entries.delete(oldest);
      this.characters -= oldest.length;
    }
    return made;
  }
}
