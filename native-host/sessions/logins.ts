/** Tracks whether a session may be signed in, and whether it has lost logins that nothing has restored. */
import { ReynardError } from '../protocol/errors.ts';
import { LOGIN_SOURCES, type LoginSource } from '../protocol/socket.ts';

const getRank = (source: LoginSource): number => LOGIN_SOURCES.indexOf(source);
const getHigherRanked = (a: LoginSource, b: LoginSource): LoginSource => (getRank(a) > getRank(b) ? a : b);

export class Logins {
  /** The highest-ranked way in which the session may have signed in. */
  source: LoginSource = 'none';
  #lost: { source: LoginSource; cause: ReynardError } | undefined;

  /** Like `source`, including logins that are lost and not yet restored. */
  get expectedSource(): LoginSource {
    return getHigherRanked(this.source, this.#lost?.source ?? 'none');
  }

  /** Records a call that failed after it may have signed in. */
  recordPossibleSignIn(source: LoginSource): void {
    this.source = getHigherRanked(this.source, source);
  }

  /** Records a call that may have signed in. It restores lost logins only if it is of the kind that created them. */
  recordSignIn(source: LoginSource): void {
    this.recordPossibleSignIn(source);
    if (this.#lost && getRank(source) >= getRank(this.#lost.source)) this.#lost = undefined;
  }

  recordLoss(cause: ReynardError, source: LoginSource): void {
    if (source !== 'none') this.#lost = { cause, source: getHigherRanked(source, this.expectedSource) };
  }

  /** Throws once per loss, so that repeating the call runs it signed out. */
  throwIfLost(): void {
    const cause = this.#lost?.cause;
    if (!cause) return;
    this.#lost = undefined;
    throw new ReynardError(
      cause.code,
      `${cause.summary} This call was stopped before it wrote or changed anything. Sign in again first, or repeat it to run it signed out.`,
    );
  }

  reset(): void {
    this.source = 'none';
    this.#lost = undefined;
  }
}
