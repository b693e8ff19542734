/** Call statistics, the latency chart and the latest calls. */
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { formatCount, formatPercent } from '../../runtime/text.ts';
import type { CallSummary } from '../call-history.ts';
import { formatDuration, formatTimeOfDay } from './format.ts';
import { Badge, Card, Empty, Table, UntrustedText } from './parts.tsx';

const PLOT_HEIGHT = 210;
const TICKS_MS = [1, 2, 5, 10, 30, 60, 300, 900, 3600, 21_600, 86_400, 604_800, 2_419_200].map((s) => s * 1000);
const LATENCIES_MS = [1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 60_000, 600_000];

export function CallStatistics({ calls }: { calls: CallSummary }): VNode {
  const statistics = {
    Calls: String(calls.total),
    'Success rate': calls.successRate === null ? '–' : formatPercent(calls.successRate),
    Mean: formatDuration(calls.meanMs),
    p50: formatDuration(calls.p50Ms),
    p95: formatDuration(calls.p95Ms),
  };
  return (
    <dl class="figures wide">
      {Object.entries(statistics).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Latency({ calls }: { calls: CallSummary }): VNode {
  const callCount = calls.latency.length;
  return (
    <Card title="Latency" note={callCount ? `The last ${formatCount(callCount, 'call')}; failures in red` : undefined}>
      {callCount ? <Plot calls={calls} /> : <Empty>No calls yet.</Empty>}
    </Card>
  );
}

function Plot({ calls: { latency, total, p50Ms, p95Ms } }: { calls: CallSummary }): VNode {
  const containerRef = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  useEffect(() => {
    const element = containerRef.current as HTMLDivElement;
    const chart = new uPlot(createPlotOptions(), [[], [], []], element);
    plot.current = chart;
    const resizeObserver = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: PLOT_HEIGHT }));
    resizeObserver.observe(element);
    const darkSchemeQuery = matchMedia('(prefers-color-scheme: dark)');
    darkSchemeQuery.onchange = () => chart.redraw();
    return () => {
      darkSchemeQuery.onchange = null;
      resizeObserver.disconnect();
      chart.destroy();
    };
  }, []);
  useEffect(() => {
    const getDurations = (succeeded: boolean): (number | null)[] =>
      latency.map(([, ms, ok]) => (ok === succeeded ? Math.max(ms, 1) : null));
    plot.current?.setData([latency.map(([startedAt]) => startedAt), getDurations(true), getDurations(false)]);
  }, [total]);
  const label = `Latency of each call over time. p50 is ${formatDuration(p50Ms)}, and p95 ${formatDuration(p95Ms)}.`;
  return <div ref={containerRef} class="plot" role="img" aria-label={label} />;
}

function createPlotOptions(): uPlot.Options {
  // A canvas cannot resolve `light-dark()`, and an element's style can.
  const createColorGetter = (name: string) => (): string => {
    document.head.style.color = `var(${name})`;
    return getComputedStyle(document.head).color;
  };
  const axis = {
    stroke: createColorGetter('--muted'),
    grid: { stroke: createColorGetter('--line'), width: 1 },
    ticks: { show: false },
  };
  const createPointSeries = (name: string, size: number): uPlot.Series => ({
    stroke: createColorGetter(name),
    paths: () => null,
    points: { show: true, size, fill: createColorGetter(name) },
  });
  return {
    width: 0,
    height: PLOT_HEIGHT,
    ms: 1,
    padding: [10, 28, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { range: (_plot, first, last) => [first - 1000, last + 1000] },
      // One browser start would flatten all other calls on a linear scale.
      y: { distr: 3, range: (_plot, min, max) => [min / 2 || 1, max * 2 || 10] },
    },
    axes: [
      { ...axis, size: 28, space: 90, incrs: TICKS_MS, values: (_plot, ticks) => ticks.map(formatTimeOfDay) },
      {
        ...axis,
        size: 58,
        splits: (_plot, _axis, min, max) => LATENCIES_MS.filter((ms) => ms >= min && ms <= max),
        filter: (_plot, ticks) => ticks,
        values: (_plot, ticks) => ticks.map(formatDuration),
      },
    ],
    series: [{}, createPointSeries('--plot', 6), createPointSeries('--bad', 8)],
  };
}

export function LastCalls({ calls }: { calls: CallSummary }): VNode {
  return (
    <Card title="Last calls">
      {calls.last.length ? (
        <Table head={['Time', 'Tool', 'Session', 'Took', 'Result']}>
          {calls.last.map(({ startedAt, tool, session, ms, code }, index) => (
            <tr key={calls.total - index}>
              <td class="number muted">{formatTimeOfDay(startedAt)}</td>
              <td>
                <code>{tool}</code>
              </td>
              <td class="fill">
                <UntrustedText text={session} />
              </td>
              <td class="number">{formatDuration(ms)}</td>
              <td>
                <Badge tone={code ? 'bad' : 'good'}>{code ?? 'ok'}</Badge>
              </td>
            </tr>
          ))}
        </Table>
      ) : (
        <Empty>No calls yet.</Empty>
      )}
    </Card>
  );
}
