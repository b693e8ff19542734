import type { PageMethods } from '../../../native-host/protocol/page.ts';
import type { Input } from '../../../native-host/protocol/sharing.ts';

/** The RPC methods of a document in an operator's browser: the host's, plus those for the background script. */
export interface OperatorPageMethods extends PageMethods {
  /** Outlines an element. Without `id`, removes the outline. */
  highlight(params: { id?: number }): void;
  /** Dispatches `input` as DOM events. For a child frame, returns the frame and `input` in its coordinates. */
  dispatchSyntheticInput(input: Input): { frame: number; input: Input } | undefined;
  /** False if the history has no such entry of this origin. */
  traverseHistory(params: { delta: -1 | 1 }): boolean;
  /** Deactivates the script, because the tab is not enabled. */
  deactivate(): void;
}
