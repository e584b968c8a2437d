import { Counter, Gauge, Histogram, Registry } from 'prom-client';

/** Stands for every value of a label past its bound. */
export const OTHER = '_other';
const MAX_LABEL_LENGTH = 255;

/** A registry, with short ways to declare what is in it. */
export class Instruments {
  readonly registry = new Registry();

  counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.registry] });
  }

  histogram(name: string, help: string, buckets: number[], ...labelNames: string[]): Histogram {
    return new Histogram({ name, help, buckets, labelNames, registers: [this.registry] });
  }
}

/** The values that a label has taken. Users and minions choose them, so only the first so many get series. */
export class LabelBound {
  readonly values = new Set<string>();
  private readonly limit: number;
  private readonly onOverflow: () => void;

  constructor(limit: number, onOverflow: () => void) {
    this.limit = limit;
    this.onOverflow = onOverflow;
  }

  admits(value: string): boolean {
    if (this.values.size < this.limit && value.length <= MAX_LABEL_LENGTH) this.values.add(value);
    if (!this.values.has(value)) this.onOverflow();
    return this.values.has(value);
  }

  of(value: string): string {
    return this.admits(value) ? value : OTHER;
  }
}
