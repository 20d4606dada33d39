// The whole jobs of other kinds that a job holds.
import { type Path, startsWith } from '../base/json/path.ts';
import { at, isObject, type Json, type JsonObject, listAt } from '../base/json/value.ts';
import type { OperatorProfile } from '../kinds/kind.ts';
import type { KindRegistry } from '../kinds/registry.ts';
import { apiVersionOf, splitApiVersion } from '../kube/metadata.ts';
import type { Embedded, Job } from './job.ts';

function placesOf(value: Json | undefined, [step, ...rest]: Path): Path[] {
  if (step === undefined) return isObject(value) ? [[]] : [];
  const steps = step === '*' ? [...listAt(value).keys()] : [step];
  return steps.flatMap((one) => placesOf(at(value, one), rest).map((below) => [one, ...below]));
}

export function embeddedIn(raw: JsonObject, { decoding }: OperatorProfile, registry: KindRegistry): Embedded[] {
  return (decoding.embeds ? placesOf(raw, decoding.embeds) : []).flatMap((path) => {
    const inner = at(raw, ...path) as JsonObject;
    const kind = registry.ofObject(inner);
    const profile = kind?.profiles.find(({ version }) => version === splitApiVersion(apiVersionOf(inner)).version);
    return kind && profile ? { path, raw: inner, kind, profile } : [];
  });
}

export const embeddedAt = ({ embedded }: Job, path: Path): Embedded | undefined =>
  embedded.find((one) => path.length > one.path.length && startsWith(path, one.path));

/** Whether the path is within an object that the job holds, of whatever kind. */
export function isEmbedded({ operator }: Job, path: Path): boolean {
  const { embeds } = operator.profile.decoding;
  return !!embeds && path.length > embeds.length && embeds.every((step, index) => step === '*' || step === path[index]);
}

/** Where a job's owner holds the object that it was created from. */
export function embeddingOf({ parent, kind, ref, raw }: Job): Embedded | undefined {
  const generateName = at(raw, 'metadata', 'generateName');
  return parent?.embedded.find(
    (one) =>
      one.kind === kind &&
      (at(one.raw, 'metadata', 'name') === ref.name ||
        (!!generateName && at(one.raw, 'metadata', 'generateName') === generateName)),
  );
}
