/** Parses and classifies the tools that a site declares, and their results. */
import type { JsonSchema } from '../../protocol/catalog.ts';
import {
  type DefinitionIssues,
  HINTS,
  type SiteAnnotations,
  type SiteTool,
  type Truncated,
} from '../../protocol/webmcp.ts';
import { truncateText } from '../text.ts';

/** The enum hints of `window.toolManager`, with each value's equivalent in the boolean hints that MCP also uses. */
const ENUM_HINTS: Record<string, Record<string, SiteAnnotations>> = {
  effectHint: {
    unknown: {},
    none: { readOnlyHint: true },
    modifies: { readOnlyHint: false, destructiveHint: false },
    consequential: { consequentialHint: true },
  },
  outputTrustHint: { unknown: {}, trusted: { untrustedContentHint: false }, untrusted: { untrustedContentHint: true } },
  audienceHint: { unknown: {}, user: { debugging: false }, developer: { debugging: true } },
};

export const HINT_NAMES: string[] = [...HINTS, ...Object.keys(ENUM_HINTS)];

export const MAX_SITE_TOOLS = 500;
const MAX_NAME_CHARS = 128;
const MAX_DESCRIPTION_CHARS = 4000;
export const MAX_SCHEMA_CHARS = 50_000;

/** Such a tool needs the user's approval, if the client can prompt. */
export function isDangerous({ destructiveHint, consequentialHint }: SiteAnnotations): boolean {
  return destructiveHint === true || consequentialHint === true;
}

export function isConfirmationRequired(annotations: SiteAnnotations): boolean {
  return isDangerous(annotations) || !(annotations.readOnlyHint === true || annotations.destructiveHint === false);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isTruncated(result: unknown): result is Truncated {
  return isRecord(result) && result.truncated === true && 'preview' in result && 'totalBytes' in result;
}

/** Returns the texts of a `result` in MCP's shape, `{content: [{type: 'text', text}]}`, if all blocks are text. */
export function getResultTexts(result: unknown): string[] | undefined {
  if (!isRecord(result) || !Array.isArray(result.content) || !result.content.length) return undefined;
  const texts = result.content.map((block) => isRecord(block) && block.type === 'text' && block.text);
  return texts.every((text) => typeof text === 'string') ? texts : undefined;
}

export function isValidHint(hint: string, value: unknown): boolean {
  if (Object.hasOwn(ENUM_HINTS, hint)) return typeof value === 'string' && Object.hasOwn(ENUM_HINTS[hint] ?? {}, value);
  return HINT_NAMES.includes(hint) && typeof value === 'boolean';
}

/** A boolean hint overrides a conflicting enum hint, except that `consequential` always applies. */
export function parseAnnotations(declared: unknown): SiteAnnotations {
  if (!isRecord(declared)) return {};
  const implied: SiteAnnotations = {};
  for (const [hint, values] of Object.entries(ENUM_HINTS))
    if (isValidHint(hint, declared[hint])) Object.assign(implied, values[String(declared[hint])]);
  const getHint = (hint: keyof SiteAnnotations): boolean | undefined =>
    typeof declared[hint] !== 'boolean' || (hint === 'consequentialHint' && implied[hint])
      ? implied[hint]
      : declared[hint];
  return Object.fromEntries(HINTS.map((hint) => [hint, getHint(hint)]).filter(([, value]) => value !== undefined));
}

export function hasEffectHint({ readOnlyHint, destructiveHint, consequentialHint }: SiteAnnotations): boolean {
  return (readOnlyHint ?? destructiveHint ?? consequentialHint) !== undefined;
}

/** Converts a site's `declared` value to a `SiteTool`. Returns undefined if it has no valid name. */
export function toSiteTool(
  declared: unknown,
  source: Pick<SiteTool, 'surface' | 'frame' | 'callable'>,
): SiteTool | undefined {
  if (!isRecord(declared)) return undefined;
  const { name, title, description } = declared;
  if (typeof name !== 'string' || !name || name.length > MAX_NAME_CHARS) return undefined;
  const parseText = (text: unknown): string =>
    typeof text === 'string' ? truncateText(text, MAX_DESCRIPTION_CHARS).toWellFormed() : '';
  return {
    name,
    title: parseText(title) || undefined,
    description: parseText(description),
    inputSchema: parseSchema(declared.inputSchema),
    outputSchema: parseSchema(declared.outputSchema),
    annotations: parseAnnotations(declared.annotations),
    ...source,
    issues: parseIssues(declared.issues),
  };
}

function parseIssues(issues: unknown): DefinitionIssues | undefined {
  if (!isRecord(issues) || !Object.keys(issues).length) return undefined;
  const { schemaKey, invalidHints, effectIsDefault } = issues;
  const parseKey = (key: unknown): string => truncateText(String(key), MAX_NAME_CHARS);
  return {
    schemaKey: schemaKey ? parseKey(schemaKey) : undefined,
    invalidHints: Array.isArray(invalidHints) ? invalidHints.slice(0, HINT_NAMES.length).map(parseKey) : undefined,
    effectIsDefault: effectIsDefault === true || undefined,
  };
}

/** Older browsers provide a schema as a JSON string. */
function parseSchema(declared: unknown): JsonSchema | undefined {
  try {
    const json = typeof declared === 'string' ? declared : JSON.stringify(declared);
    const schema: unknown = json.length > MAX_SCHEMA_CHARS ? undefined : JSON.parse(json);
    return isRecord(schema) ? schema : undefined;
  } catch {
    return undefined;
  }
}
