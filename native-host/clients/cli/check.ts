/** `reynard check`: scores the agent readiness of a page's WebMCP tools. */

import { quote } from '../../protocol/errors.ts';
import { CHECK_SESSION } from '../../protocol/sharing.ts';
import type { DiscoverResult } from '../../protocol/webmcp.ts';
import { formatPercent } from '../../runtime/text.ts';
import { computeReadiness, formatPointGain, PASSING_SCORE, type Readiness } from '../../runtime/webmcp/readiness.ts';
import type { Config } from '../config.ts';
import { HostClient } from '../host-client.ts';
import { askOnTerminal, createProgressBar, sanitizeForTerminal } from './terminal.ts';

/** Resolves to the exit code. */
export async function runCheck(config: Config, pageUrl: string, json: boolean): Promise<number> {
  const [client, bar] = [new HostClient(config), createProgressBar()];
  const options = { session: CHECK_SESSION, value: true, ask: askOnTerminal, onProgress: bar.show };
  const { value, error } = await client.call('webmcp_discover', { url: pageUrl }, options);
  bar.clear();
  await client.close();
  if (error) {
    if (json) console.log(JSON.stringify({ error }));
    else console.error(sanitizeForTerminal(`${error.code}: ${error.message}`));
    return 2;
  }
  const page = value as DiscoverResult;
  const readiness = computeReadiness(page.tools, page);
  const { url, title, tools } = page;
  const passed = readiness.score >= PASSING_SCORE;
  console.log(
    json
      ? JSON.stringify({ url, title, passed, ...readiness, tools })
      : sanitizeForTerminal(formatReport(page, readiness)),
  );
  return passed ? 0 : 1;
}

function formatReport({ url, title }: DiscoverResult, readiness: Readiness): string {
  const { score, toolCount, schema, annotations, readOnly, destructive, fixes } = readiness;
  const rows = {
    Page: url,
    Title: quote(title),
    Tools: `${toolCount} (${readOnly} read-only, ${destructive} destructive)`,
    'Schema completeness': formatPercent(schema),
    'Annotation coverage': formatPercent(annotations),
    Score: `${score} of 100 (${score >= PASSING_SCORE ? 'passes' : `${PASSING_SCORE} passes`})`,
  };
  const fixLines = fixes.map(
    ({ tool, points, fix }) => `${formatPointGain(points).padStart(7)}  ${tool ? `${quote(tool)}: ` : ''}${fix}`,
  );
  return [
    ...Object.entries(rows).map(([label, text]) => `${label.padEnd(21)}${text}`),
    ...(fixes.length ? ['', 'Fixes, with the points that each gains:', ...fixLines] : []),
  ].join('\n');
}
