import type { Plan } from './plan.ts';

/**
 * Names the objects that a plan changes or speaks for. Two plans with one in common cannot be made side by side, as
 * each assumes that the other is not run: a PVC with two owners outlives either of them, but not both.
 */
export function reachOf({ object, children, forecast, descendants = [] }: Plan): string[] {
  const claims = forecast ? [...forecast.claims.kept, ...forecast.claims.lost] : [];
  return [
    ...[object, forecast?.job, ...children, ...(forecast?.quota ?? [])].flatMap((one) => one?.uid ?? []),
    ...(forecast?.pods.uids ?? []),
    ...descendants,
    ...claims.map((name) => `${object.namespace ?? ''}/${name}`),
  ];
}
