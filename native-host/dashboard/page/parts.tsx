/** Components shared by all sections. */
import type { ComponentChildren, VNode } from 'preact';
import { useId } from 'preact/hooks';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

interface CardProps {
  title: string;
  note?: string;
  children: ComponentChildren;
}

export function Card({ title, note, children }: CardProps): VNode {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {note && <p class="muted">{note}</p>}
      </header>
      {children}
    </section>
  );
}

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Empty({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}

/** Untrusted text from a site. It is truncated on overflow, and cannot change the direction of surrounding text. */
export function UntrustedText({ text, muted }: { text: string; muted?: boolean }): VNode {
  return (
    <bdi class={muted ? 'foreign muted' : 'foreign'} title={text}>
      {text}
    </bdi>
  );
}

export function Table({ head, children }: { head: string[]; children: ComponentChildren }): VNode {
  return (
    <div class="scroller">
      <table>
        <thead>
          <tr>
            {head.map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}
