/** WebMCP tool types that the extension, the host and the clients share. No zod, and no Node. */

import type { JsonSchema } from './catalog.ts';

/**
 * `document` and `navigator` are the two mounts of `modelContext`, whoever provides it. `window` is
 * `window.toolManager`, and `registry` is `window.webmcp`.
 */
export const SURFACES = ['document', 'navigator', 'window', 'registry', 'form', 'well-known'] as const;
export type Surface = (typeof SURFACES)[number];

export const HINTS = [
  'readOnlyHint',
  'destructiveHint',
  'consequentialHint',
  'idempotentHint',
  'openWorldHint',
  'untrustedContentHint',
  'debugging',
] as const;

/** Only what the site declared. */
export type SiteAnnotations = Partial<Record<(typeof HINTS)[number], boolean>>;

/** Errors in a tool's definition, for the readiness check. */
export interface DefinitionIssues {
  /** The key that was used in place of `inputSchema`. */
  schemaKey?: string;
  /** Keys of `annotations` that are not hints, or whose value is invalid. */
  invalidHints?: string[];
  /** The hints about the tool's effect are the sitekit's defaults, not the author's. */
  effectIsDefault?: boolean;
}

/** A call of `registerTool` or `WebMCP.register` that failed. */
interface RejectedRegistration {
  name: string;
  message: string;
}

/** Errors that may have prevented a page from registering its tools. */
export interface PageProblems {
  rejections: RejectedRegistration[];
  /** Scripts that failed to load, and uncaught errors that mention WebMCP. */
  scriptErrors: string[];
}

export interface SiteTool {
  name: string;
  title?: string;
  description: string;
  inputSchema?: JsonSchema;
  outputSchema?: JsonSchema;
  annotations: SiteAnnotations;
  surface: Surface;
  /** `top`, or the URL of the frame that has the tool. */
  frame: string;
  /** False if it is only advertised. */
  callable: boolean;
  issues?: DefinitionIssues;
}

/** The value that a form passed to `respondWith` after its invocation had returned `filled`. */
export interface FormResponse {
  invocationId: string;
  outcome: SiteToolOutcome;
}

/** The tools and the WebMCP state of one document. */
export interface SiteToolListing {
  /** Incremented whenever a document's listing differs from the previous one. */
  revision: number;
  tools: SiteTool[];
  url: string;
  title: string;
  /** `missing`: the page's scripts found no `modelContext`. `insecure`: browsers expose it only in secure contexts. */
  context: 'present' | 'missing' | 'insecure';
  /** A promise passed to `waitForToolsUntil` is pending. */
  registering: boolean;
  rejections: RejectedRegistration[];
  /** The most recent ones. */
  formResponses: FormResponse[];
}

export type SiteToolOutcome =
  /** `json` is absent for undefined, and is truncated if `totalBytes` is set. */
  | { kind: 'returned'; json?: string; totalBytes?: number }
  | { kind: 'threw'; message: string; stack?: string }
  /** For a form: submitted without a response for the agent, left for the user to submit, or invalid with `message`. */
  | { kind: 'submitted' }
  | { kind: 'filled' }
  | { kind: 'invalid'; message: string }
  /** The tool was removed, or its annotations changed. It was not run. */
  | { kind: 'changed' };

export interface Invocation {
  /** Chosen by the caller, for `webmcpCancel`. */
  id: string;
  name: string;
  args: Record<string, unknown>;
  /** The annotations as listed, which the confirmation check and the user's approval were based on. */
  annotations: SiteAnnotations;
  maxChars: number;
  /** The revision of a cached listing. If the current listing differs, the outcome is `changed`. */
  revision?: number;
  /** For a form: the last value of each parameter in this tab's earlier calls of it. */
  previousArgs?: Record<string, unknown>;
}

export interface WebMcpMethods {
  /** `fastOnly` checks only the fast sources. `discreet` also avoids anything that a page on Gecko could detect. */
  webmcpList(params: { fastOnly?: boolean; discreet?: boolean }): Promise<SiteToolListing>;
  /** Runs a tool once. The caller must check for confirmation. `leaving` is true if a navigation has started. */
  webmcpInvoke(params: Invocation): Promise<SiteToolOutcome & { leaving: boolean }>;
  webmcpCancel(params: { id: string }): void;
}

export interface Drift {
  added: string[];
  removed: string[];
}

/** The page on which a discovery or a call ran. */
export interface SitePage {
  url: string;
  title: string;
  engine: string;
  /** The session's tab, with its logins. Absent for a temporary page, which has none. */
  tabId?: string;
  /** `reloaded` means that the page's previous state was discarded. */
  page: 'opened' | 'reused' | 'reloaded';
}

export interface DiscoverResult extends SitePage {
  tools: SiteTool[];
  /** Unless it is `present`, the page may have tools that it could not declare. */
  context: SiteToolListing['context'];
  needsRefresh: boolean;
  problems: PageProblems;
  /** `digest` changes whenever anything in `tools` does. */
  _meta: { digest: string; drift?: Drift };
}

export interface Truncated {
  truncated: true;
  totalBytes: number;
  preview: string;
  hint: string;
}

export interface InvokeResult extends SitePage {
  tool: string;
  surface: Surface;
  /** The JSON value that the site's function returned, or a `Truncated`. */
  result?: unknown;
  /** Set for a form that returned no response. `filled`: the site requires the user to submit it. */
  form?: 'submitted' | 'filled';
  /** The tool's document was unloaded before the tool returned. */
  unanswered?: boolean;
  /** The tool navigated the page to another document. */
  navigated?: boolean;
  /** The page after a form or a navigation: a full snapshot, or the changes. */
  snapshot?: string;
  changes?: string;
  /** How the arguments, or the result, violate the tool's schema. */
  argsWarning?: string;
  outputWarning?: string;
}
