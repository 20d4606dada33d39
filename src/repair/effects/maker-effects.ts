// What a change to a maker means for its runs. The maker has no pods of its own.
import { stampingAt } from '../../analysis/spec/stamped.ts';
import { leafPathsOf } from '../../base/json/changes.ts';
import { at, type JsonObject } from '../../base/json/value.ts';
import { count, listed } from '../../base/text/phrases.ts';
import { isFinished, type Job } from '../../inventory/job.ts';
import { describeRef } from '../../kube/metadata.ts';
import { podForecast, type WordedForecast } from './forecast.ts';

export function forecastOnMaker({ raw, runs, operator }: Job, desired: JsonObject): WordedForecast {
  const { suspend } = operator.profile.editing;
  const [was, is] = [raw, desired].map((version) => !!suspend && at(version, ...suspend) === true);
  const unfinished = runs.filter((run) => !isFinished(run)).map(({ ref }) => ref.name);
  const change = is
    ? 'No more runs are started.'
    : 'Runs are started on schedule again. The last one that was missed may start at once.';
  return {
    forecast: { pods: podForecast([], 'kept'), quota: [], claims: { kept: [], lost: [] } },
    effects: [
      was === is ? 'The change reaches only runs that are made later.' : change,
      ...(unfinished.length > 0
        ? [
            `${count(unfinished.length, 'unfinished run stays as it is', 'unfinished runs stay as they are')}: ${listed(unfinished)}.`,
          ]
        : []),
    ],
    warnings: [],
  };
}

/** For a change to a run. */
export function makerWarning(run: Job, desired: JsonObject): string[] {
  const makers = leafPathsOf(run.raw, desired).flatMap((path) => stampingAt(run, path)?.maker ?? []);
  return [...new Set(makers)].map(
    ({ ref }) => `${describeRef(ref)} still has the old value, and will put it into the next run. Change it there too.`,
  );
}
