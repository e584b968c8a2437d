/**
 * Small records of the master's own, such as open alerts, by kind and key. A document is whatever JSON can hold, so
 * users' data, which is not, does not belong here.
 */
export interface Documents {
  get<T>(kind: string, key: string): Promise<T | undefined>;
  all<T>(kind: string): Promise<Map<string, T>>;
  put(kind: string, key: string, document: unknown): Promise<void>;
  remove(kind: string, key: string): Promise<void>;
}
