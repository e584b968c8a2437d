/** Gives the user's groups if the password is right, and otherwise undefined. It throws if it cannot tell. */
export type Backend = (username: string, password: string) => Promise<readonly string[] | undefined>;
