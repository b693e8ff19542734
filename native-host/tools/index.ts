/** Every tool, in the order that clients list them. */
import { act } from './act/index.ts';
import { capture } from './capture.ts';
import { consoleTool } from './console.ts';
import { cookies } from './cookies/index.ts';
import { evaluate } from './eval.ts';
import { fingerprint } from './fingerprint/index.ts';
import { mirror } from './mirror/index.ts';
import { open } from './open.ts';
import { read } from './read.ts';
import { scrape } from './scrape/index.ts';
import { search } from './search/index.ts';
import { serve } from './serve/index.ts';
import { status } from './status.ts';
import { tabs } from './tabs.ts';
import { trace } from './trace.ts';
import { transcript } from './transcript/index.ts';
import { discover } from './webmcp/discover.ts';
import { invoke } from './webmcp/invoke.ts';

export const TOOLS = [
  open,
  read,
  act,
  capture,
  evaluate,
  tabs,
  consoleTool,
  discover,
  invoke,
  search,
  scrape,
  mirror,
  transcript,
  cookies,
  fingerprint,
  trace,
  serve,
  status,
] as const;
