/** A tool as discovered on one surface, and the merging of discovered tools that share a name. */
import type { DefinitionIssues, SiteAnnotations, SiteToolOutcome, Surface } from '../../native-host/protocol/webmcp.ts';

export type RunResult = { value: unknown } | Extract<SiteToolOutcome, { kind: 'submitted' | 'filled' | 'invalid' }>;

interface RunContext {
  /** A main-world object. */
  signal: AbortSignal;
  previousArgs?: Record<string, unknown>;
  /** Receives what a form gives to `respondWith` after `run` has returned `filled`. */
  onLateResponse(response: Promise<RunResult>): void;
}

export interface DiscoveredTool {
  name: string;
  title?: unknown;
  description?: unknown;
  inputSchema?: unknown;
  outputSchema?: unknown;
  annotations: SiteAnnotations;
  surface: Surface;
  issues?: DefinitionIssues;
  run?(args: Record<string, unknown>, context: RunContext): Promise<RunResult>;
  /** `run` calls the site's code directly, with no wrapper that could hide an error or drop the signal. */
  direct?: boolean;
}

export function mergeDiscoveredTools(tools: DiscoveredTool[]): DiscoveredTool[] {
  return [...Map.groupBy(tools, ({ name }) => name).values()].map((candidates) => {
    const preferred =
      candidates.find(({ direct }) => direct) ?? candidates.find(({ run }) => run) ?? (candidates[0] as DiscoveredTool);
    const merged = { ...preferred, annotations: { ...preferred.annotations } };
    for (const other of candidates) {
      for (const field of ['title', 'description', 'inputSchema', 'outputSchema'] as const)
        merged[field] ||= other[field];
      // On another surface the name may refer to other code, so only its destructive and consequential hints apply.
      if (other.surface === preferred.surface) merged.annotations = { ...other.annotations, ...merged.annotations };
      if (preferred.surface !== 'form') merged.issues = { ...other.issues, ...merged.issues };
      if (other.annotations.destructiveHint) merged.annotations.destructiveHint = true;
      if (other.annotations.consequentialHint) merged.annotations.consequentialHint = true;
    }
    return merged;
  });
}
