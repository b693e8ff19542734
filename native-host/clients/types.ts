/** `reynard/types`. Types only: this is the only client module that may import from `tools/`. */
import type { z } from 'zod';
import type { TOOLS } from '../tools/index.ts';

type ToolByName<Name> = Extract<(typeof TOOLS)[number], { name: Name }>;

export type ToolName = (typeof TOOLS)[number]['name'];
export type ToolArgs<Name extends ToolName> = z.input<ToolByName<Name>['input']>;
/** `notices` lists the events that the reply reports, such as dialogs, new tabs and downloads. */
export type ToolValue<Name extends ToolName> = Awaited<ReturnType<ToolByName<Name>['run']>> & { notices: string[] };

export type { Declaration } from '../protocol/catalog.ts';
export type { ErrorCode } from '../protocol/errors.ts';
export type { BridgeConfig, EngineName, Settings } from '../protocol/settings.ts';
export type { Answer, CallResult, Image, Progress } from '../protocol/socket.ts';
export type {
  DiscoverResult,
  Drift,
  InvokeResult,
  SiteAnnotations,
  SiteTool,
  Surface,
  Truncated,
} from '../protocol/webmcp.ts';
export type { Fix, Readiness } from '../runtime/webmcp/readiness.ts';
export type { ActResult } from '../tools/act/index.ts';
export type { CaptureResult } from '../tools/capture.ts';
export type { ConsoleResult } from '../tools/console.ts';
export type { CookiesResult } from '../tools/cookies/index.ts';
export type { EvalResult } from '../tools/eval.ts';
export type { FingerprintResult } from '../tools/fingerprint/index.ts';
export type { MirrorResult } from '../tools/mirror/index.ts';
export type { OpenResult } from '../tools/open.ts';
export type { ReadResult } from '../tools/read.ts';
export type { ScrapeResult } from '../tools/scrape/index.ts';
export type { ScrapeRecord } from '../tools/scrape/pages.ts';
export type { SearchResult } from '../tools/search/index.ts';
export type { ServeResult } from '../tools/serve/index.ts';
export type { StatusResult } from '../tools/status.ts';
export type { TabsResult } from '../tools/tabs.ts';
export type { TraceResult } from '../tools/trace.ts';
export type { TranscriptResult } from '../tools/transcript/index.ts';
