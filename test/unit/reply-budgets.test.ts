import { expect, test } from 'vitest';
import { parseSettings } from '../../native-host/protocol/settings.ts';
import { TOOLS } from '../../native-host/tools/index.ts';

/** Gemini CLI truncates a result past 40,000 characters, which include its own wrapper around the text. */
const MAX_REPLY_CHARS = 39_500;

test('no default reply budget exceeds what MCP clients accept', () => {
  const settings = parseSettings({});
  for (const { name, budget } of TOOLS)
    expect(budget?.(settings, {}) ?? settings.defaultMaxChars, name).toBeLessThanOrEqual(MAX_REPLY_CHARS);
});
