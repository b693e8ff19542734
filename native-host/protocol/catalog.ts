/** The tool declarations as plain data. The build generates them, so clients need neither the handlers nor the host. */

import { MAX_TIMER_DELAY_MS } from './limits.ts';
import type { Settings } from './settings.ts';

export interface JsonSchema {
  type?: string;
  description?: string;
  enum?: string[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  [keyword: string]: unknown;
}

interface Annotations {
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  openWorldHint?: boolean;
}

export interface Declaration {
  name: string;
  description: string;
  inputSchema: JsonSchema;
  annotations: Annotations;
  /** Offered under `--tools core`. */
  core: boolean;
  /** The deadline, as a multiple of `requestTimeoutMs`. */
  deadline: number;
  /** The argument that names the output file or directory. A call writes files only if it is set. */
  writesTo?: string;
  /** The CLI's positional arguments. `a|b` is whichever of the two the text matches. */
  positionals: string[];
  /** Further positional arguments, by the value of the first. */
  positionalsAfter?: Record<string, string[]>;
}

export function isOffered(tool: string, settings: Pick<Settings, 'allowEvaluate'>): boolean {
  return tool !== 'camofox_eval' || settings.allowEvaluate;
}

export function computeCallDeadlineMs(
  tool: Pick<Declaration, 'deadline'>,
  settings: Pick<Settings, 'requestTimeoutMs'>,
): number {
  return Math.min(tool.deadline * settings.requestTimeoutMs, MAX_TIMER_DELAY_MS);
}

/** A tool's name on the command line. */
export function getCommandName(tool: string): string {
  return tool.slice(tool.indexOf('_') + 1);
}
