// A fault that a maker stamps into its runs is one finding, on the maker, where a fix lasts.
import { stampingAt, type Stamping } from '../../analysis/spec/stamped.ts';
import { groupBy } from '../../base/collections.ts';
import type { Edit } from '../../base/json/changes.ts';
import { type Path, toPointer } from '../../base/json/path.ts';
import type { Json } from '../../base/json/value.ts';
import { count, listed } from '../../base/text/phrases.ts';
import { isBlocker } from '../../inventory/decoding.ts';
import type { Inventory } from '../../inventory/inventory.ts';
import type { Job } from '../../inventory/job.ts';
import { authorOf } from '../../kube/author.ts';
import { createdAt } from '../../kube/metadata.ts';
import { repairCommand } from '../report/fix-advice.ts';
import { inJob } from '../report/placing.ts';
import { commandFor } from './repair-commands.ts';
import type { Finding } from './rule.ts';

const MAX_RUN_COMMANDS = 3;

interface Sighting {
  finding: Finding;
  /** Unset for a finding that is on the maker already. */
  from?: { run: Job; stamping: Stamping };
  key: unknown;
}

export function onMakers(findings: readonly Finding[], inventory: Inventory): readonly Finding[] {
  const jobs = new Map(
    inventory.jobs.filter(({ makers, runs }) => makers.length + runs.length > 0).map((job) => [job.ref, job]),
  );
  if (jobs.size === 0) return findings;
  const sightings = findings.map((finding): Sighting => {
    const [job, { path, rule }] = [jobs.get(finding.object), finding];
    if (!job || !path) return { finding, key: finding };
    const keyIn = (maker: Job, place: Path): string => `${rule} ${maker.ref.uid ?? ''} ${toPointer(place)}`;
    if (job.kind.makes) return { finding, key: keyIn(job, path) };
    // What may pass, or was lost on the way to a pod, is about this one run.
    const isInSpec = finding.outlook === 'change' && finding.category !== 'dropped' && !finding.declaredIn;
    const stamping = isInSpec ? stampingAt(job, path) : undefined;
    if (!stamping) return { finding, key: finding };
    return { finding, from: { run: job, stamping }, key: keyIn(stamping.maker, stamping.inMaker(path) ?? path) };
  });
  return [...groupBy(sightings, ({ key }) => key).values()].flatMap((same) => asOne(same, inventory));
}

function asOne(same: readonly Sighting[], inventory: Inventory): Finding[] {
  const own = same.filter(({ from }) => !from).map(({ finding }) => finding);
  const inRuns = same
    .flatMap(({ finding, from }) => (from ? { finding, ...from } : []))
    .sort((first, second) => (createdAt(second.run.raw) ?? 0) - (createdAt(first.run.raw) ?? 0));
  const [newest] = inRuns;
  if (!newest) return own;
  const [finding = moved(newest.finding, newest.stamping, inventory), ...others] = own;
  const runs = [...new Set(inRuns.map(({ run }) => run))];
  const blockers = runs.filter(isBlocker);
  const seen = `${newest.stamping.maker.ref.kind} ${newest.stamping.maker.ref.name} puts this into every run. Seen in ${newest.run.ref.kind} ${listed(runs.map(({ ref }) => ref.name))}.`;
  const blocking = `${count(blockers.length, 'run has', 'runs have')} to be fixed too, to free ${newest.run.operator.profile.operator}.`;
  const affected = [finding, ...inRuns.map((one) => one.finding)].map((one) => one.affected);
  return [
    {
      ...finding,
      impact: (blockers.length > 0 && newest.finding.impact) || finding.impact,
      affected: [...new Set([...runs.map(({ ref }) => ref), ...[...new Set(affected)].flatMap((refs) => refs ?? [])])],
      affectedBrief: newest.finding.affectedBrief,
      evidence: [...(finding.evidence ?? []), seen, ...(blockers.length > 0 ? [blocking] : [])],
      commands: [
        ...(finding.commands ?? []),
        ...blockers.slice(0, MAX_RUN_COMMANDS).map((run) => repairCommand(run, inventory, 'fix')),
      ],
      inRuns: inRuns.map((one) => one.finding),
    },
    ...others,
  ];
}

function moved(finding: Finding, { maker, inMaker }: Stamping, inventory: Inventory): Finding {
  const place = (path: Path): Path => inMaker(path) ?? path;
  const edit = <One extends Edit<Json>>(one: One): One => ({
    ...one,
    path: place(one.path),
    from: one.from && place(one.from),
  });
  const path = place(finding.path ?? []);
  const fix = finding.fix && {
    ...finding.fix,
    path: finding.fix.path ? place(finding.fix.path) : path,
    options: finding.fix.options.map((option) => ({ ...edit(option), also: option.also?.map(edit) })),
  };
  return {
    ...finding,
    ...inJob(maker, path),
    author: finding.author && authorOf(maker.raw, path),
    fix,
    commands: fix ? [commandFor(fix, maker, inventory)] : finding.commands,
    patches: finding.patches
      ?.filter(({ edits }) => edits.every((one) => inMaker(one.path)))
      .map((patch) => ({ ...patch, edits: patch.edits.map(edit) })),
    badNodes: undefined,
  };
}
