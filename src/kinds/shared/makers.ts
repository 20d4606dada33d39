// What all kinds that make jobs have in common: the spec of their runs is judged as a run's would be.
import { toPointer, type Path } from '../../base/json/path.ts';
import { at, type JsonObject, objectAt, stringAt } from '../../base/json/value.ts';
import { namespaceOf } from '../../kube/metadata.ts';
import type { Decoding, JobKind, OperatorProfile, Problem, Status } from '../kind.ts';
import type { Making } from '../making.ts';
import { InnerJob } from './inner-job.ts';

interface Maker extends Pick<JobKind, 'kind' | 'group' | 'plural' | 'shortNames' | 'isBuiltIn'> {
  runs: JobKind;
  /** Where it holds the spec of its runs. */
  spec: Path;
  operator?: string;
  decoding: Pick<Decoding, 'type'> & Partial<Decoding>;
  complaints?: Status['complaints'];
  making: Partial<Omit<Making, 'kind'>>;
}

export function makerKind({ runs, spec, operator, decoding, complaints, making, ...names }: Maker): JobKind {
  const [ofRuns] = runs.profiles;
  const runOf = (maker: JsonObject): InnerJob =>
    new InnerJob(
      { metadata: { namespace: namespaceOf(maker) ?? null }, spec: objectAt(maker, ...spec) },
      ofRuns,
      (path) => [...spec, ...path.slice(1)],
    );
  const { schedule } = making;
  const profile: OperatorProfile = {
    operator: operator ?? ofRuns.operator,
    version: ofRuns.version,
    decoding: {
      ...ofRuns.decoding,
      ...decoding,
      validate: (maker, roles) => [...(decoding.validate?.(maker, roles) ?? []), ...runOf(maker).problems()],
    },
    detection: { ...ofRuns.detection, labels: { job: '' } },
    pods: {
      workloads: [],
      creates: [],
      roles: (maker) => runOf(maker).roles(),
      requires: (maker) => runOf(maker).requires(),
      suppliedVolumes: (maker) => runOf(maker).suppliedVolumes(),
      overwrites: ofRuns.pods.overwrites,
    },
    status: {
      statusless: true,
      complaints,
      state: (maker) => (!schedule ? 'Created' : at(maker, 'spec', 'suspend') === true ? 'Suspended' : 'Scheduled'),
    },
    editing: {
      templates: 'new-pods',
      fields: { [toPointer(spec)]: 'new-pods', '/spec': 'not-in-pods' },
      suspend: schedule && ['spec', 'suspend'],
    },
  };
  return {
    ...names,
    isTemplate: true,
    makes: { kind: runs, stamps: () => [{ inRun: ['spec'], inMaker: spec }], ...making },
    profiles: [profile],
  };
}

/** Parsers differ on what a field may hold, but all that these controllers use want five: https://github.com/robfig/cron */
export function scheduleProblems(maker: JsonObject, paths: readonly Path[]): Problem[] {
  return paths.flatMap((path) => {
    const text = stringAt(maker, ...path)?.replace(/^\s*(CRON_)?TZ=\S+/, '') ?? '';
    const fields = text.trim().split(/\s+/);
    if (!text || text.trim().startsWith('@') || fields.length === 5) return [];
    return {
      path,
      summary: `The schedule has ${fields.length === 1 ? '1 field' : `${fields.length} fields`}, and must have 5, so no run is ever started.`,
      remedy: 'Write minute, hour, day of month, month and day of week, as in "0 2 * * *".',
    };
  });
}
