/** Finds the mistakes in a definition that the listed tool does not show, because a default or a fallback replaced them. */
import type { DefinitionIssues } from '../../native-host/protocol/webmcp.ts';
import { hasEffectHint, isValidHint, parseAnnotations } from '../../native-host/runtime/webmcp/site-tools.ts';
import { isMainWorldObject, type MainWorldObject } from './realm.ts';

const MISNAMED_SCHEMA_KEY = /^(param(eter)?s|schema|input_?schema)$/i;

export function findDefinitionIssues(tool: MainWorldObject): DefinitionIssues {
  const definition = isMainWorldObject(tool.originalDefinition) ? tool.originalDefinition : tool;
  const annotations = isMainWorldObject(definition.annotations) ? definition.annotations : {};
  const schemaKey = Object.keys(definition).find((key) => key !== 'inputSchema' && MISNAMED_SCHEMA_KEY.test(key));
  const invalidHints = Object.keys(annotations).filter(
    (hint) => annotations[hint] !== undefined && !isValidHint(hint, annotations[hint]),
  );
  const effectIsDefault =
    hasEffectHint(parseAnnotations(tool.annotations)) && !hasEffectHint(parseAnnotations(annotations));
  return {
    ...(schemaKey && !definition.inputSchema && { schemaKey }),
    ...(invalidHints.length > 0 && { invalidHints }),
    ...(effectIsDefault && { effectIsDefault }),
  };
}
