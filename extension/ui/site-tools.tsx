/** The site's tools with their readiness score and fixes, and a form that calls one. */
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatPointGain } from '../../native-host/runtime/webmcp/readiness.ts';
import type { PageTools } from '../operator/views.ts';
import { CallForm } from './call-form.tsx';
import { useSiteTools } from './hooks.ts';
import type { ViewProps } from './mount.tsx';
import { EffectBadge, getReadiness, ScoreBadge, Section, ToolListNotice } from './parts.tsx';

type Tool = PageTools['tools'][number];

const getToolKey = ({ frame, name }: Tool): string => `${frame} ${name}`;

export function SiteTools({ state, callBackground }: ViewProps): VNode {
  const pageTools = useSiteTools({ state, callBackground });
  const [selectedKey, setSelectedKey] = useState<string>();
  const tools = pageTools?.tools ?? [];
  const readiness = getReadiness(pageTools);
  const fixes = readiness?.fixes ?? [];
  const callableTools = tools.filter((tool) => tool.callable);
  const selectedTool = callableTools.find((tool) => getToolKey(tool) === selectedKey) ?? callableTools[0];
  return (
    <div class="column">
      <Section title="Site tools" aside={readiness && <ScoreBadge score={readiness.score} />}>
        <ul class="rows">
          {tools.map((tool) => (
            <li key={getToolKey(tool)}>
              <div class="fill">
                <code>{tool.name}</code>
                <p class="muted">{tool.description}</p>
              </div>
              <EffectBadge tool={tool} />
            </li>
          ))}
        </ul>
        <ToolListNotice pageTools={pageTools} callBackground={callBackground} />
        {fixes.length > 0 && <h3>Fixes</h3>}
        <ul class="rows">
          {fixes.map(({ tool, points, fix }) => (
            <li key={`${tool}${fix}`}>
              <span class="badge">{formatPointGain(points)}</span>
              <p class="fill">
                {tool && <code>{tool}: </code>}
                {fix}
              </p>
            </li>
          ))}
        </ul>
      </Section>
      {selectedTool && (
        <Section title="Call a tool">
          <label class="field">
            Tool
            <select
              value={getToolKey(selectedTool)}
              onChange={({ currentTarget }) => setSelectedKey(currentTarget.value)}
            >
              {callableTools.map((tool) => (
                <option key={getToolKey(tool)} value={getToolKey(tool)}>
                  {tool.frame === 'top' ? tool.name : `${tool.name} (in ${tool.frame})`}
                </option>
              ))}
            </select>
          </label>
          <CallForm
            key={getToolKey(selectedTool)}
            tool={selectedTool}
            formResponses={pageTools?.formResponses ?? []}
            callBackground={callBackground}
          />
        </Section>
      )}
    </div>
  );
}
