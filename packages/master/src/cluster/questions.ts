import type { Value } from '@brine/values';
import type { Feed, Message } from './feed.ts';
import type { Membership } from './membership.ts';

interface Question {
  readonly owed: Set<string>;
  readonly answers: Value[];
  finish(): void;
}

/** Answers that this master awaits from the others. */
export class Questions {
  private readonly feed: Feed;
  private readonly membership: Membership;
  private readonly open = new Map<number, Question>();
  private count = 0;

  constructor(feed: Feed, membership: Membership) {
    this.feed = feed;
    this.membership = membership;
    feed.on('answer', ({ body, from }) => {
      const [asker, ticket, answer] = body as [string, number, Value];
      const question = asker === feed.run ? this.open.get(ticket) : undefined;
      if (!question) return;
      question.answers.push(answer);
      if (question.owed.delete(from) && question.owed.size === 0) question.finish();
    });
  }

  /** The ticket goes into a message. `answers` is undefined unless every member that is up has answered in time. */
  ask(withinMs: number): { ticket: number; answers: Promise<Value[] | undefined> } {
    const [ticket, owed] = [++this.count, new Set(this.membership.peers)];
    const answers = new Promise<Value[] | undefined>((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        this.open.delete(ticket);
        resolve(owed.size === 0 ? question.answers : undefined);
      };
      const timer = setTimeout(finish, withinMs).unref();
      const question: Question = { owed, answers: [], finish };
      this.open.set(ticket, question);
      if (owed.size === 0) finish();
    });
    return { ticket, answers };
  }

  answer({ from }: Message, ticket: number, answer: Value): void {
    this.feed.send('answer', [from, ticket, answer]);
  }
}
