import { Dict, sequenceItems, str, traverse, type Value } from '@brine/values';

/** Turns a pattern into a test of text. Both are in lower case. */
export type Comparison = (pattern: string) => (text: string) => boolean;

/** Within a dict that a target has already reached, Salt ignores a custom delimiter. */
const INNER_DELIMITER = ':';
const ANY_KEY = '*';

/** Matches `path:pattern` against grains or pillar. Values may hold the delimiter, so every split is tried. */
export class DataMatcher {
  private readonly comparison: Comparison;
  private readonly tests = new Map<string, (text: string) => boolean>();

  constructor(comparison: Comparison) {
    this.comparison = comparison;
  }

  matches(data: Dict, expression: string, delimiter: string): boolean {
    const parts = expression.split(delimiter);
    for (let split = parts.length - 1; split > 0; split--) {
      const path = parts.slice(0, split).join(delimiter);
      const matched =
        path === ANY_KEY
          ? this.matchesFound(data, expression)
          : this.matchesFound(traverse(data, path, delimiter), parts.slice(split).join(delimiter));
      if (matched) return true;
    }
    return false;
  }

  private matchesFound(found: Value | undefined, pattern: string): boolean {
    if (found === undefined) return false;
    if (found instanceof Dict) return found.size > 0 && this.matchesDict(found, pattern);
    return (sequenceItems(found) ?? [found]).some(
      (member) => (member instanceof Dict && this.matchesDict(member, pattern)) || this.matchesText(member, pattern),
    );
  }

  /** A dict matches by its keys or by a path within it; after `*:`, also by a value at any depth. */
  private matchesDict(dict: Dict, fullPattern: string): boolean {
    const anyKey = fullPattern.startsWith(ANY_KEY + INNER_DELIMITER);
    const pattern = anyKey ? fullPattern.slice(2) : fullPattern;
    if (pattern === '*' || dict.has(pattern) || dict.keys().some((key) => this.matchesText(key, pattern))) return true;
    if (this.matches(dict, pattern, INNER_DELIMITER)) return true;
    return anyKey && dict.values().some((value) => this.matchesMember(value, pattern));
  }

  private matchesMember(value: Value, pattern: string): boolean {
    if (value instanceof Dict) return this.matchesDict(value, pattern);
    return (Array.isArray(value) ? value : [value]).some((item) => this.matchesText(item, pattern));
  }

  private matchesText(value: Value, pattern: string): boolean {
    const test = this.tests.get(pattern) ?? this.comparison(pattern.toLowerCase());
    this.tests.set(pattern, test);
    return test(str(value).toLowerCase());
  }
}
