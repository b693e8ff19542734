import type { WaitingCall } from '../browser/supervision/engines.ts';
import type { Answer } from '../protocol/socket.ts';
import type { Notices } from './notices.ts';
import type { Session } from './session.ts';

/** The context of one tool call. */
export interface Call extends WaitingCall {
  session: Session;
  /** Notices that apply only to this call's reply. */
  notices: Notices;
  /** Asks the user a yes-or-no `question`. The call's timeout is paused meanwhile. */
  requestApproval(question: string): Promise<Answer>;
  /** Set just before sending anything that could change a page or a site. A later failure is then not retry-safe. */
  mayHaveActed: boolean;
  /** Set if a batch failed at a step that sent nothing. */
  onlyEarlierStepsActed?: boolean;
  /** Whether a tab that the call used may show an echo of a typed secret. Undefined until it uses a tab. */
  mayEcho?: boolean;
  /** Resolves once the page has received the last message. A cancellation is acknowledged only after that. */
  delivered?(): Promise<unknown>;
}
