/** The messages between the background script and its views: the popup and the DevTools panel. */
import type { LogEntry } from '../../native-host/protocol/console.ts';
import type { PageProblems, SiteTool, SiteToolListing, SiteToolOutcome } from '../../native-host/protocol/webmcp.ts';
import type { HostState } from './host-port.ts';

/** The name of a view's port, as JSON. */
export interface ViewName {
  kind: 'popup' | 'panel';
  tab: number;
}

export type DisplayedError = Pick<LogEntry, 'kind' | 'text' | 'stack' | 'count'> & { note?: string };

/** Sent on a view's port whenever it may have changed. */
export interface ViewState {
  host: HostState;
  /** Absent unless the tab shows an http or https page. */
  origin?: string;
  title: string;
  loading: boolean;
  enabled: boolean;
  /** Changes when the tab's documents do. */
  documents: string;
  /** The errors of the current page. */
  errors: DisplayedError[];
  shared: boolean;
  assignment?: { session: string; tabId: string };
  /** Why the last sharing ended, unless the operator ended it. */
  endReason?: string;
}

export interface DocumentElementRef {
  doc: string;
  id: number;
}

export interface Snapshot {
  /** Each control is followed by a mark, `REF_MARK n END_MARK`, for `refs[n]`. */
  text: string;
  refs: DocumentElementRef[];
}

export interface PageTools extends Pick<SiteToolListing, 'context' | 'formResponses'> {
  problems: PageProblems;
  tools: (SiteTool & { doc: string })[];
}

/** Each method applies to the view's own tab. */
export interface ViewMethods {
  enableTab(): void;
  disableTab(): void;
  share(session: string): void;
  stopSharing(): void;
  reload(): void;
  clearErrors(): void;
  snapshot(): Snapshot;
  /** Without `elementRef`, removes the outline. */
  highlight(elementRef?: DocumentElementRef): void;
  siteTools(): PageTools;
  callTool(params: { id: string; tool: PageTools['tools'][number]; args: Record<string, unknown> }): SiteToolOutcome;
  /** Aborts the signal of the call with that `id`. */
  cancelTool(params: { id: string }): void;
}

export interface ViewRequest {
  tab: number;
  method: keyof ViewMethods;
  params?: unknown;
}
