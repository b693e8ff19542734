import type { Expression } from 'acorn';
import { z } from 'zod';
import { requireFeature } from '../browser/capabilities.ts';
import { getErrorMessage, quote, ReynardError } from '../protocol/errors.ts';
import { type EvaluationResult, evaluateInPage } from '../runtime/page-scripts/evaluation.ts';
import { awaitParsingIfAny } from '../sessions/operations/parsing.ts';
import { withTab } from '../sessions/operations/tab-operation.ts';
import { defineTool, tabId } from './tool.ts';

export interface EvalResult {
  tabId: string;
  /** The JSON-serialized value. Elements become their HTML, and values that JSON cannot represent a description. */
  result?: unknown;
}

export const evaluate = defineTool({
  name: 'camofox_eval',
  core: true,
  description:
    "Run JavaScript in the page and get the last expression's value, awaited. Not for reading or clicking, which other tools do safely.",
  annotations: { destructiveHint: true },
  positionals: ['expression'],
  input: z.strictObject({ expression: z.string().min(1).max(1_000_000), tabId }),

  async run({ expression, tabId }, call): Promise<EvalResult> {
    const body = await toFunctionBody(expression);
    return withTab(call, call.session.tabs.use(tabId), async (operation) => {
      const { tab } = operation;
      await awaitParsingIfAny(operation);
      // Checked only here, since a call queued before this one may type a secret.
      call.session.secrets.throwIfSecretTyped('a script');
      requireFeature(tab.driver, 'evaluate');
      const outcome = await operation
        .act(
          async () => tab.driver.evaluate?.(`(${evaluateInPage})(async () => {\n${body}\n})`),
          async () => tab.driver.evaluate?.('0'),
        )
        .catch((error) => {
          if (error instanceof ReynardError) throw error;
          if (!/context was destroyed|navigat/i.test(getErrorMessage(error))) throw error;
          throw new ReynardError('page-changed', `Tab ${tab.id} navigated before the script finished. Read the page.`);
        });
      const { json, thrown } = JSON.parse(String(outcome)) as EvaluationResult;
      if (thrown !== undefined)
        throw new ReynardError(
          'script-threw',
          `The script threw in tab ${tab.id}: ${quote(thrown, 2000)}. Correct it and run it again.`,
        );
      return { tabId: tab.id, result: json };
    });
  },

  render: ({ tabId, result }) => ({
    head: result === undefined ? `${tabId}: undefined` : `${tabId}:`,
    content: JSON.stringify(result),
  }),
});

/** A source that is one function literal without parameters, such as `() => document.title`, wraps the script to run. */
function isScriptWrapper(node: Expression): boolean {
  return (node.type === 'ArrowFunctionExpression' || node.type === 'FunctionExpression') && node.params.length === 0;
}

/** Makes the last expression the return value, as a console does, without `eval`, which a page's CSP may forbid. */
async function toFunctionBody(source: string): Promise<string> {
  const { parse } = await import('acorn');
  const options = { ecmaVersion: 'latest', allowAwaitOutsideFunction: true, allowReturnOutsideFunction: true } as const;
  let parseError: unknown;
  // Tries the parenthesized form first, so that {a: 1} parses as an object.
  for (const candidate of [`(${source}\n)`, source]) {
    try {
      const statements = parse(candidate, options).body.filter(({ type }) => type !== 'EmptyStatement');
      const lastStatement = statements.at(-1);
      if (
        statements.length === 1 &&
        lastStatement?.type === 'ExpressionStatement' &&
        isScriptWrapper(lastStatement.expression)
      )
        return `return (${candidate.slice(lastStatement.expression.start, lastStatement.expression.end)})()`;
      return lastStatement?.type === 'ExpressionStatement'
        ? `${candidate.slice(0, lastStatement.start)};return ${candidate.slice(lastStatement.start)}`
        : candidate;
    } catch (error) {
      parseError = error;
    }
  }
  throw new ReynardError(
    'bad-arguments',
    `The expression is not JavaScript: ${quote(getErrorMessage(parseError))}. Nothing was run.`,
  );
}
