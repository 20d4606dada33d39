// Speed must never cost a finding, so the benchmark checks the answers too.
import { faultOf, FAULTS, troubleOf } from './jobs.ts';
import { range } from './load.ts';
import { runOnce } from './measure.ts';

const planted = (jobs, first = 0) =>
  range(first, first + jobs)
    .map((index) => ({ name: `run-${index}`, fault: faultOf(index) }))
    .filter(({ fault }) => fault);

function score(expected, reported) {
  const [wanted, got] = [new Set(expected), new Set(reported)];
  return {
    planted: wanted.size,
    found: [...wanted].filter((entry) => got.has(entry)).length,
    unexpected: [...got].filter((entry) => !wanted.has(entry)),
  };
}

const documentOf = async (words, env) => JSON.parse((await runOnce([...words, '-o', 'json'], env)).stdout());

/** `hidden` are the faults that this command cannot see, and `first` is the number of the first job. */
export async function scoreDoctor(words, env, jobs, hidden = [], first = 0) {
  const { findings } = await documentOf(words, env);
  return score(
    planted(jobs, first).flatMap(({ name, fault }) => (hidden.includes(fault) ? [] : `${name} ${FAULTS[fault]}`)),
    findings
      .filter(({ severity, object }) => severity === 'error' && troubleOf(Number(object.name.slice(4))) !== 'failed')
      .map(({ object, rule }) => `${object.name} ${rule}`),
  );
}

export async function scoreDiff(words, env, jobs) {
  const { differences } = await documentOf(words, env);
  return score(
    planted(jobs).flatMap(({ name, fault }) => (fault === 'dropped' ? name : [])),
    differences.map(({ object }) => object.name),
  );
}
