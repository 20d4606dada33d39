// The tabs of one job, as text.
import { groupBy } from '../../base/collections.ts';
import type { Path } from '../../base/json/path.ts';
import { at, clipDepth, stringAt, type JsonObject } from '../../base/json/value.ts';
import { count } from '../../base/text/phrases.ts';
import { printable } from '../../base/text/printable.ts';
import { Quoter } from '../../base/text/quoter.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { SourceFile } from '../../files/source-file.ts';
import { Evidence } from '../../inventory/evidence.ts';
import { type Job, latestRunOf } from '../../inventory/job.ts';
import { isTerminating, kindOf, nameOf, ownersOf } from '../../kube/metadata.ts';
import { gpusOf, isPodReady, phaseOf } from '../../kube/pods.ts';
import { descriptionReport } from '../../output/description-text.ts';
import { jobDiffLines } from '../../output/diff-text.ts';
import { yamlLines } from '../../output/document.ts';
import { findingLines } from '../../output/findings-text.ts';
import { skippedLines } from '../../output/skipped.ts';
import { styleFor, type Style } from '../../output/style.ts';
import { timelineLines } from '../../output/timeline-text.ts';
import { describeJob } from '../../services/job-description.ts';
import type { JobSummary } from '../../services/job-summary.ts';
import type { Overview } from '../../services/monitor.ts';
import { podDiffOf } from '../../services/pod-diff.ts';
import { clusterEvidence } from '../../sources/cluster-evidence.ts';
import { withoutManagedFields } from '../editor.ts';
import { jobFindingLines } from '../findings-lines.ts';
import { proseWidth, wrapLines } from '../text.ts';
import { logPage } from './log-page.ts';
import type { Page, PageRequest, Tab } from './messages.ts';

const MAX_TIMELINE_ROWS = 200;
const DESCRIPTION_REFRESH_MS = 5000;
const CONTEXT_LINES = 2;

/** With `refreshMs`, the page has read from the cluster, and is to be made again after that long. */
export async function pageOf(
  request: PageRequest,
  overview: Overview,
  cluster: Cluster,
): Promise<Page & { refreshMs?: number }> {
  const { id, tab, columns, hasColour, disclosure } = request;
  const summary = [...overview.jobs, ...overview.culprits].find(({ job }) => job.ref.uid === id);
  if (!summary) return { lines: ['  This job no longer exists.'] };
  const style = { ...styleFor({}, hasColour ? { FORCE_COLOR: '1' } : {}), width: proseWidth(columns), disclosure };
  if (tab === 'Logs') return logPage(summary, request, { cluster, style, inventory: overview.context.inventory });
  if (tab !== 'Timeline' && tab !== 'Pods')
    return { lines: wrapLines(tabLines(tab, summary, overview, style), columns) };
  const lines = wrapLines(await describedLines(tab, summary, overview, { cluster, style }), columns);
  return { lines, anchor: tab === 'Timeline' ? lines.length : undefined, refreshMs: DESCRIPTION_REFRESH_MS };
}

/** Numbered lines, with those that a finding points at marked. */
function markedYaml({ job, findings }: JobSummary, style: Style): { lines: string[]; lineOf: (path: Path) => number } {
  const plain = yamlLines(new Quoter(style).json(clipDepth(withoutManagedFields(job.raw))));
  const [object] = new SourceFile('', plain.join('\n')).objects;
  const lineOf = (path: Path): number => (object?.locate(path).exact ? object.position(path).line : 0);
  const marked = new Set(
    findings.flatMap(({ object: ref, path, declaredIn }) =>
      ref === job.ref && path && !declaredIn ? lineOf(path) : [],
    ),
  );
  const lines = plain.map((line, index) => {
    const number = String(index + 1).padStart(4);
    return marked.has(index + 1) ? style.bold(style.red(`>${number}  ${line}`)) : ` ${style.dim(number)}  ${line}`;
  });
  return { lines, lineOf };
}

function findingsTab(summary: JobSummary, now: number, style: Style): string[] {
  return jobFindingLines({ ...summary, ref: summary.job.ref }, now, style, (own) => {
    const yaml = markedYaml(summary, style);
    return own.flatMap((finding) => {
      const line = finding.path && !finding.declaredIn ? yaml.lineOf(finding.path) : 0;
      const excerpt = line === 0 ? [] : yaml.lines.slice(Math.max(0, line - 1 - CONTEXT_LINES), line + CONTEXT_LINES);
      const lines = findingLines([finding], now, style);
      return [...lines.slice(0, 2), ...excerpt.map((text) => `    ${text}`), ...lines.slice(2), ''];
    });
  });
}

function describeChild(object: JsonObject): string {
  const name = `${kindOf(object)} ${nameOf(object)}`;
  if (kindOf(object) !== 'Pod') return name;
  const gpus = gpusOf(at(object, 'spec'));
  const node = stringAt(object, 'spec', 'nodeName');
  const phase = isTerminating(object) ? 'Terminating' : phaseOf(object);
  const facts = [
    phase,
    phase === 'Running' && (isPodReady(object) ? 'ready' : 'not ready'),
    gpus > 0 && count(gpus, 'GPU'),
    node && `on ${node}`,
  ];
  return `${name}  (${facts.filter(Boolean).join(', ')})`;
}

function ownerTree(job: Job, { context }: Overview, style: Style): string[] {
  const below = groupBy(context.inventory.graph.descendantsOf(job.raw), ({ via }) => via[0] ?? job.raw);
  const branches = (owner: JsonObject, indent: string): string[] =>
    (below.get(owner) ?? []).flatMap(({ object }, index, all) => {
      const isLast = index === all.length - 1;
      return [
        `${indent}${isLast ? '└─' : '├─'} ${printable(describeChild(object))}`,
        ...branches(object, indent + (isLast ? '   ' : '│  ')),
      ];
    });
  const children = branches(job.raw, '  ');
  return [
    ...ownersOf(job.raw).map(({ kind, name }) => style.dim(printable(`  owned by ${kind} ${name}`))),
    `  ${style.bold(printable(`${job.ref.kind} ${job.ref.name}`))}  (${job.state})`,
    ...(children.length > 0
      ? children
      : [`  ${job.podsKnown ? 'The job has no pods or workloads.' : "The job's pods were not read."}`]),
  ];
}

/** The parts of `describe`. Events are not watched, so each call reads them. */
async function describedLines(
  tab: 'Timeline' | 'Pods',
  summary: JobSummary,
  overview: Overview,
  { cluster, style }: { cluster: Cluster; style: Style },
): Promise<string[]> {
  const { job } = summary;
  const context = { inventory: overview.context.inventory, evidence: new Evidence(clusterEvidence(cluster, false)) };
  // The findings have their own tab.
  const description = await describeJob(job, context, { findings: [], ignored: [], skipped: [] });
  const now = cluster.client.now();
  const inset = { ...style, width: style.width - 2 };
  const indented = (lines: readonly string[]): string[] => lines.map((line) => line && `  ${line}`);
  const gaps = indented(skippedLines(context.evidence.skipped(style), inset));
  if (tab === 'Timeline')
    return [...timelineLines(description.timeline, job.ref, now, style, MAX_TIMELINE_ROWS), ...gaps];
  // The job's name is in the rule above the page.
  const [, ...lines] = descriptionReport({ ...description, summary, timeline: [] }, now, inset);
  return [...indented(lines), '', ...ownerTree(job, overview, style), ...gaps];
}

function tabLines(
  tab: Exclude<Tab, 'Logs' | 'Timeline' | 'Pods'>,
  summary: JobSummary,
  overview: Overview,
  style: Style,
): string[] {
  const { job } = summary;
  switch (tab) {
    case 'Findings':
      return findingsTab(summary, overview.context.inventory.source.now, style);
    case 'Pod diff': {
      const lines = jobDiffLines(podDiffOf(latestRunOf(job), overview.context), style);
      return lines.length > 0
        ? lines
        : [`  The pods have all that ${job.written ? 'was written' : 'the stored job asks for'}.`];
    }
    case 'YAML':
      return markedYaml(summary, style).lines;
  }
}
