/** A binary heap that gives its least member first. */
export class Heap<T> {
  private readonly items: T[] = [];
  private readonly compare: (a: T, b: T) => number;

  constructor(compare: (a: T, b: T) => number) {
    this.compare = compare;
  }

  push(item: T): void {
    let at = this.items.length;
    while (at > 0) {
      const parent = (at - 1) >> 1;
      if (this.compare(this.at(parent), item) <= 0) break;
      this.items[at] = this.at(parent);
      at = parent;
    }
    this.items[at] = item;
  }

  pop(): T | undefined {
    const least = this.items[0];
    const last = this.items.pop();
    const size = this.items.length;
    if (last === undefined || size === 0) return least;
    let at = 0;
    for (let child = 1; child < size; child = 2 * at + 1) {
      if (child + 1 < size && this.compare(this.at(child + 1), this.at(child)) < 0) child++;
      if (this.compare(last, this.at(child)) <= 0) break;
      this.items[at] = this.at(child);
      at = child;
    }
    this.items[at] = last;
    return least;
  }

  private at(index: number): T {
    return this.items[index] as T;
  }
}
