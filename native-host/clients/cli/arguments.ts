/** Parses a tool's arguments from command-line tokens, according to the tool's input schema. */
import type { Declaration, JsonSchema } from '../../protocol/catalog.ts';
import { quote, ReynardError } from '../../protocol/errors.ts';
import { REF_PATTERN } from '../../protocol/page.ts';
import { parseJson } from '../../runtime/webmcp/schema-form.ts';

const BOOLEANS = new Map(
  Object.entries({ true: true, yes: true, accept: true, false: false, no: false, dismiss: false }),
);

/** A token that does not parse as `schema.type` stays a string, so that the host's error names the argument. */
export function parseArgumentValue(name: string, schema: JsonSchema, tokens: string[]): unknown {
  const [token = ''] = tokens;
  switch (schema.type) {
    case 'array':
      // An array may be passed as one JSON token, which is required for an array of objects.
      if (tokens.length === 1 && /^\s*\[\s*["{\]]/.test(token)) return parseJson(name, token);
      return tokens.map((item) => parseArgumentValue(name, schema.items ?? {}, [item]));
    case 'object':
      return parseJson(name, token);
    case 'boolean':
      return BOOLEANS.get(token) ?? token;
    case 'number':
    case 'integer':
      return token.trim() && Number.isFinite(Number(token)) ? Number(token) : token;
    default:
      return token;
  }
}

export function parsePositionals(
  { inputSchema: { properties = {} }, positionals, positionalsAfter = {} }: Declaration,
  tokens: string[],
): Record<string, unknown> {
  const [firstToken = ''] = tokens;
  const slots = Object.hasOwn(positionalsAfter, firstToken)
    ? [...positionals.slice(0, 1), ...(positionalsAfter[firstToken] ?? [])]
    : positionals.slice(isTargetOmitted(positionals, firstToken) ? 1 : 0);
  const args: Record<string, unknown> = {};
  for (const [index, token] of tokens.entries()) {
    const choices = slots[index]?.split('|');
    if (!choices)
      throw new ReynardError(
        'bad-arguments',
        `Unexpected argument ${quote(token)}. Quote values with spaces, and see --help.`,
      );
    const name =
      choices.find((choice) => matchesArgument(choice, properties[choice] ?? {}, token)) ?? (choices.at(-1) as string);
    const schema = properties[name] ?? {};
    args[name] = parseArgumentValue(name, schema, schema.type === 'array' ? tokens.slice(index) : [token]);
    if (schema.type === 'array') break;
  }
  return args;
}

/** For example `reynard invoke add_to_cart`, which targets the current tab. */
function isTargetOmitted([slot, nextSlot]: string[], token: string): boolean {
  return slot === 'tabId|url' && nextSlot !== undefined && /^(?!t\d+$|localhost$)[\w-]+$/.test(token);
}

function matchesArgument(name: string, schema: JsonSchema, token: string): boolean {
  if (name === 'ref') return REF_PATTERN.test(token);
  if (name === 'tabId') return /^t\d+$/.test(token);
  if (schema.enum) return schema.enum.includes(token);
  return schema.type === 'string' || /^\d+$/.test(token);
}
