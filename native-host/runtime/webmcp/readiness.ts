/** Scores a site's tools for use by agents, with a fix for every deduction. No zod, and no Node. */
import { closest, distance } from 'fastest-levenshtein';
import { quote } from '../../protocol/errors.ts';
import type { PageProblems, SiteTool, SiteToolListing } from '../../protocol/webmcp.ts';
import type { ConsoleLog } from '../console-log.ts';
import { formatValueLabel } from './schema-form.ts';
import { HINT_NAMES, hasEffectHint, isDangerous, isRecord } from './site-tools.ts';

export interface Fix {
  /** Absent if it concerns the whole page. */
  tool?: string;
  /** What the fix adds to the score. */
  points: number;
  fix: string;
}

export interface Readiness {
  /** 100 × (0.6 × schema + 0.4 × annotations), rounded. */
  score: number;
  /** The tools that can be called. They are scored, and a tool whose registration was rejected scores 0. */
  toolCount: number;
  /** Schema completeness and annotation coverage, from 0 to 1. */
  schema: number;
  annotations: number;
  readOnly: number;
  /** Declared destructive or consequential. */
  destructive: number;
  /** Sorted by `points`, descending. */
  fixes: Fix[];
}

/** `share` is the missing fraction of one tool's schema or annotations. */
interface ScoreDeduction {
  share: number;
  fix: string;
}

export const PASSING_SCORE = 60;
const SCHEMA_POINTS = 60;
const ANNOTATION_POINTS = 40;
const TYPING_KEYWORDS = ['type', 'enum', 'const', '$ref', 'anyOf', 'oneOf', 'allOf'];
const JSON_TYPES: unknown[] = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];
/** A key of `annotations` within this edit distance of a hint is a misspelling. Any other is the site's own. */
const MAX_TYPO_DISTANCE = 4;
const MAX_SCRIPT_ERRORS = 5;

export function computeReadiness(
  listedTools: SiteTool[],
  page: { context?: SiteToolListing['context']; problems?: PageProblems } = {},
): Readiness {
  const tools = listedTools.filter(({ callable }) => callable);
  const rejections = new Map(page.problems?.rejections.map(({ name, message }) => [name, message]));
  const missingNames = [...rejections.keys()].filter((name) => !tools.some((tool) => tool.name === name));
  const scoredCount = tools.length + missingNames.length;
  const fixes: Fix[] = [];
  const computeCoverage = (findDeductions: (tool: SiteTool) => ScoreDeduction[], points: number): number => {
    let missingShare = 0;
    for (const tool of tools) {
      for (const { share, fix } of findDeductions(tool)) {
        missingShare += share;
        fixes.push({ tool: tool.name, points: (points * share) / scoredCount, fix });
      }
    }
    return scoredCount && (tools.length - missingShare) / scoredCount;
  };
  const schema = computeCoverage(findSchemaDeductions, SCHEMA_POINTS);
  const annotations = computeCoverage(findAnnotationDeductions, ANNOTATION_POINTS);
  for (const [name, message] of rejections) {
    const points = missingNames.includes(name) ? 100 / scoredCount : 0;
    fixes.push({ tool: name || undefined, points, fix: `Correct the rejected registration: ${quote(message, 300)}.` });
  }
  if (page.context === 'insecure')
    fixes.push({ points: 0, fix: 'Serve the page over https: browsers give WebMCP to no other page.' });
  for (const error of page.problems?.scriptErrors ?? [])
    fixes.push({ points: 0, fix: `A script failed, so any tools that it declares are missing: ${quote(error, 300)}.` });
  if (!scoredCount) {
    const fix =
      'Declare a tool with document.modelContext.registerTool({name, description, inputSchema, annotations, execute}).';
    fixes.push({ points: 100, fix });
  }
  for (const { name } of listedTools.filter(({ callable }) => !callable))
    fixes.push({ tool: name, points: 0, fix: 'Register it on this page with an execute function: it is only listed.' });
  return {
    score: Math.round(SCHEMA_POINTS * schema + ANNOTATION_POINTS * annotations),
    toolCount: tools.length,
    schema,
    annotations,
    readOnly: tools.filter((tool) => tool.annotations.readOnlyHint && !isDangerous(tool.annotations)).length,
    destructive: tools.filter((tool) => isDangerous(tool.annotations)).length,
    fixes: fixes.sort((a, b) => b.points - a.points),
  };
}

/** The current page's scripts that failed to load, and its uncaught errors that mention WebMCP. */
export function findScriptErrors({ entries, loadedAt }: ConsoleLog): string[] {
  return entries
    .filter(({ at, kind, text, exchange }) => {
      if (at < loadedAt) return false;
      if (kind === 'request') return exchange?.type === 'script';
      // A rejected registration is reported as such.
      return kind === 'exception' && /\b(WebMCP(?!\.register\()|modelContext|toolManager)\b/.test(text);
    })
    .slice(0, MAX_SCRIPT_ERRORS)
    .map(({ text }) => text);
}

/** Formats a fix's `points` for display. */
export function formatPointGain(points: number): string {
  return `+${Number(points.toFixed(1))}`;
}

/** A quarter each: the tool's description, an object schema, its parameters' types, and their descriptions. */
function findSchemaDeductions({ description, inputSchema, surface, issues }: SiteTool): ScoreDeduction[] {
  const isForm = surface === 'form';
  const deductions: ScoreDeduction[] = [];
  if (!description.trim())
    deductions.push({
      share: 0.25,
      fix: `Add a ${isForm ? 'tooldescription' : 'description'} that says what it does.`,
    });
  if (issues?.schemaKey)
    return [
      ...deductions,
      { share: 0.75, fix: `Rename ${quote(issues.schemaKey)} to inputSchema: browsers read no other key.` },
    ];
  if (!inputSchema) {
    const fix = 'Add an inputSchema. For a tool without arguments, that is {type: "object", properties: {}}.';
    return [...deductions, { share: 0.75, fix }];
  }
  if (inputSchema.type !== 'object')
    deductions.push({ share: 0.25, fix: 'Set type: "object" at the top of inputSchema.' });
  const properties = isRecord(inputSchema.properties) ? inputSchema.properties : {};
  const required = Array.isArray(inputSchema.required) ? inputSchema.required.map(String) : [];
  const names = [...new Set([...Object.keys(properties), ...required])];
  const checkProperties = (isSatisfied: (property: Record<string, unknown>) => boolean, requirement: string): void => {
    const failingNames = names.filter((name) => !isRecord(properties[name]) || !isSatisfied(properties[name]));
    if (!failingNames.length) return;
    const fix = `Give ${failingNames.map((name) => quote(name, 60)).join(', ')} ${requirement}.`;
    deductions.push({ share: (0.25 * failingNames.length) / names.length, fix });
  };
  checkProperties(
    (property) => TYPING_KEYWORDS.some((keyword) => keyword in property),
    'a type in inputSchema.properties',
  );
  for (const name of names) {
    const property = properties[name];
    const isTyped = isRecord(property) && TYPING_KEYWORDS.some((keyword) => keyword in property);
    const invalidTypes = isTyped ? findInvalidTypes(property) : [];
    if (!invalidTypes.length) continue;
    const fix = `Replace the type ${quote(invalidTypes[0] ?? '', 60)} in ${quote(name, 60)} with one of ${JSON_TYPES.join(', ')}.`;
    deductions.push({ share: 0.25 / names.length, fix });
  }
  checkProperties(
    (property) => typeof property.description === 'string' && property.description.trim() !== '',
    isForm ? 'a label or a toolparamdescription' : 'a description in inputSchema.properties',
  );
  return deductions;
}

/** The values of `type`, in `schema` and its subschemas, that JSON Schema does not define. */
function findInvalidTypes(schema: unknown): string[] {
  if (!isRecord(schema)) return [];
  const { type = [], properties, items, prefixItems, anyOf, oneOf, allOf } = schema;
  const subschemas = [
    isRecord(properties) && Object.values(properties),
    items,
    prefixItems,
    anyOf,
    oneOf,
    allOf,
  ].flat();
  const invalidTypes = [type].flat().filter((typeName) => !JSON_TYPES.includes(typeName));
  return [...invalidTypes.map(formatValueLabel), ...subschemas.flatMap(findInvalidTypes)];
}

function findAnnotationDeductions({ annotations, surface, issues }: SiteTool): ScoreDeduction[] {
  // A form cannot carry annotations, and always needs confirmation.
  if (surface === 'form') return [];
  const hasEffect = hasEffectHint(annotations) && !issues?.effectIsDefault;
  const corrections = (issues?.invalidHints ?? []).flatMap((key) => {
    const hint = closest(key, HINT_NAMES);
    if (hint === key) return `Give annotations.${hint} a valid value.`;
    const isTypo = distance(key.toLowerCase(), hint.toLowerCase()) <= MAX_TYPO_DISTANCE;
    return isTypo ? `Rename ${quote(key)} to ${hint} in annotations.` : [];
  });
  if (hasEffect) return corrections.length ? [{ share: 0.5, fix: corrections.join(' ') }] : [];
  const advice =
    surface === 'window'
      ? 'Set annotations.effectHint to "none" if it only reads, "modifies" if its changes are harmless, or else "consequential".'
      : 'Add annotations: {readOnlyHint: true} if it only reads, {destructiveHint: false} if its changes are harmless, or else {consequentialHint: true}.';
  const correctsEffect = corrections.some((fix) => /(readOnly|destructive|consequential|effect)Hint/.test(fix));
  return [{ share: 1, fix: [...corrections, ...(correctsEffect ? [] : [advice])].join(' ') }];
}
