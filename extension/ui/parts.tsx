/** Components shared by the popup and the panel. Preact renders every string from a page as text. */
import type { ComponentChildren, VNode } from 'preact';
import type { SiteTool } from '../../native-host/protocol/webmcp.ts';
import { computeReadiness, PASSING_SCORE, type Readiness } from '../../native-host/runtime/webmcp/readiness.ts';
import { isDangerous } from '../../native-host/runtime/webmcp/site-tools.ts';
import type { DisplayedError, PageTools } from '../operator/views.ts';
import type { CallBackground } from './mount.tsx';

export function ViewHeader({ children }: { children?: ComponentChildren }): VNode {
  return (
    <header class="masthead">
      <img src="/icon/48.png" alt="" width={22} height={22} />
      <h1>Reynard</h1>
      {children}
    </header>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

interface ButtonProps {
  type?: 'button' | 'submit';
  class?: string;
  disabled?: boolean;
  onClick?(): void;
  children: ComponentChildren;
}

/** Ignores the second click of a double click, which would repeat the action or undo a toggle. */
export function Button({ type = 'button', onClick, ...props }: ButtonProps): VNode {
  return (
    <button {...props} type={type} onClick={(event) => (event.detail > 1 ? event.preventDefault() : onClick?.())} />
  );
}

export function Failure({ message }: { message?: string }): VNode | null {
  return message ? (
    <p class="strip bad" role="alert">
      {message}
    </p>
  ) : null;
}

export function Errors({
  errors,
  stacks,
  callBackground,
}: {
  errors: DisplayedError[];
  stacks?: boolean;
  callBackground: CallBackground;
}): VNode {
  if (!errors.length) {
    return (
      <p class="muted">
        None since Reynard was turned on. <ReloadButton callBackground={callBackground} /> to catch those of its
        loading.
      </p>
    );
  }
  return (
    <ul class="rows">
      {errors.map(({ kind, text, stack, count, note }) => (
        <li key={`${kind}${text}${stack}`}>
          <span class={`badge ${kind === 'warning' ? 'warn' : 'bad'}`}>{count > 1 ? `${kind} ×${count}` : kind}</span>
          <div class="fill">
            <code class={stacks ? undefined : 'clamped'}>{text}</code>
            {stacks && stack && <code class="muted">{stack.replace(/^/gm, 'at ')}</code>}
            {stacks && note && <p class="muted">{note}</p>}
          </div>
        </li>
      ))}
    </ul>
  );
}

function ReloadButton({ callBackground }: { callBackground: CallBackground }): VNode {
  return (
    <button type="button" class="link" onClick={() => callBackground('reload')}>
      Reload the page
    </button>
  );
}

/** Undefined for a page that loaded without WebMCP: its list may be incomplete, so `reynard check` would disagree. */
export function getReadiness(pageTools: PageTools | undefined): Readiness | undefined {
  return pageTools && pageTools.context !== 'missing' ? computeReadiness(pageTools.tools, pageTools) : undefined;
}

export function ScoreBadge({ score }: { score: number }): VNode {
  return <span class={`badge ${score >= PASSING_SCORE ? 'good' : 'warn'}`}>Readiness {score}/100</span>;
}

export function EffectBadge({ tool: { annotations, callable } }: { tool: SiteTool }): VNode | null {
  if (!callable) return <span class="badge">not callable</span>;
  if (isDangerous(annotations)) return <span class="badge bad">consequential</span>;
  return annotations.readOnlyHint ? <span class="badge good">read-only</span> : null;
}

/** Explains why the tool list is empty or may be incomplete. */
export function ToolListNotice({
  pageTools,
  callBackground,
}: {
  pageTools?: PageTools;
  callBackground: CallBackground;
}): VNode | null {
  if (!pageTools) return <p class="muted">Looking…</p>;
  if (pageTools.context === 'insecure')
    return <p class="muted">Browsers give WebMCP only to https and localhost pages.</p>;
  if (pageTools.context === 'missing') {
    return (
      <p class="muted">
        This page loaded without WebMCP. <ReloadButton callBackground={callBackground} /> to let it declare its tools,
        and to score them.
      </p>
    );
  }
  return pageTools.tools.length ? null : <p class="muted">This page declares none.</p>;
}
