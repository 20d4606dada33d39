import type { Path } from '../../base/json/path.ts';
import { at, isList, isObject, type Json, type JsonObject } from '../../base/json/value.ts';
import { memoizeRecent } from '../../base/memoize.ts';
import { fits } from '../../decode/decoder.ts';
import { ANY, kubernetesType, type GoType, type StructType } from '../../decode/types.ts';
import { isMeaningful, sameScalar } from './meaning.ts';
import { pairItems } from './pairing.ts';

/** One way in which a pod, or a later template, is not what a template says. */
export interface Mismatch {
  /** Within the wanted template; for an addition, where it would go. */
  path: Path;
  /** Within the actual one, whose lists may be in another order. */
  actualPath: Path;
  change: 'dropped' | 'changed' | 'added';
  wanted: Json | undefined;
  actual: Json | undefined;
  /** `harmless` means the same as before. `shadowed` is still there, but a later entry of its name wins. */
  nature?: 'harmless' | 'shadowed' | 'unknown-key' | 'reordered';
}

interface Place {
  parent: Place | undefined;
  step: string | number;
  actualStep: string | number;
}

const STRING = kubernetesType('string');
const STRING_MAP = kubernetesType('map[]string');
// In pairing list items, one loss outweighs any number of additions.
const LOSS_COST = 1000;
// Operators take nothing else from a template's metadata.
const METADATA_FIELDS = ['labels', 'annotations'];
const enter = (parent: Place | undefined, step: string | number, actualStep = step): Place => ({
  parent,
  step,
  actualStep,
});

/** Replicas come in turn and share most of their parts, so what matched each part of their template is remembered. */
const matchesOf = memoizeRecent<JsonObject, Map<Json, Json>>(1);

/** Compares by meaning. With `everything`, additions and harmless rewrites are listed too. */
export function compareTemplates(wanted: Json | undefined, actual: Json | undefined, everything = false): Mismatch[] {
  const comparison = new Comparison(
    everything,
    everything || !isObject(wanted) ? undefined : matchesOf(wanted, () => new Map()),
  );
  const metadata = enter(undefined, 'metadata');
  for (const key of METADATA_FIELDS) {
    comparison.field(at(wanted, 'metadata', key), at(actual, 'metadata', key), STRING_MAP, enter(metadata, key));
  }
  comparison.field(at(wanted, 'spec'), at(actual, 'spec') ?? {}, kubernetesType('PodSpec'), enter(undefined, 'spec'));
  return comparison.mismatches;
}

export const isLoss = ({ change, nature }: Mismatch): boolean => change !== 'added' && nature !== 'harmless';

class Comparison {
  readonly mismatches: Mismatch[] = [];

  constructor(
    private readonly everything: boolean,
    private readonly matches?: Map<Json, Json>,
  ) {}

  /** A struct's field, where Go cannot tell a zero value from none. */
  field(wanted: Json | undefined, found: Json | undefined, type: GoType, place: Place): void {
    const actual = found ?? undefined;
    if (wanted === actual || this.#hasMatched(wanted, actual)) return;
    // A value of the wrong type is another finding's business.
    if (wanted !== undefined && !fits(wanted, type)) return;
    if (!isMeaningful(place.step, wanted, type)) {
      if (wanted === false && actual === true) this.#note(place, 'changed', wanted, actual);
      else if (!this.everything) return;
      else if (isObject(actual) && (isObject(wanted) || type.kind === 'map'))
        this.#value(wanted ?? {}, actual, type, place);
      else if (isList(actual)) this.#value([], actual, type, place);
      else if (isMeaningful(place.step, actual, type)) this.#note(place, 'added', undefined, actual);
      else if (actual === undefined && wanted !== null) this.#note(place, 'dropped', wanted, undefined, 'harmless');
    } else if (actual !== undefined) {
      this.#value(wanted ?? null, actual, type, place);
    } else if (type.kind === 'map' && type.item.kind === 'quantity') {
      // Each resource is a setting of its own, and the report should name it.
      this.#value(wanted ?? null, {}, type, place);
    } else {
      this.#note(place, 'dropped', wanted, undefined);
    }
  }

  #hasMatched(wanted: Json | undefined, actual: Json | undefined): boolean {
    return typeof wanted === 'object' && actual !== undefined && this.matches?.get(wanted) === actual;
  }

  #value(wanted: Json, actual: Json, type: GoType, place: Place): void {
    if (this.#hasMatched(wanted, actual)) return;
    const before = this.mismatches.length;
    this.#compare(wanted, actual, type, place);
    if (typeof wanted === 'object' && wanted && this.mismatches.length === before) this.matches?.set(wanted, actual);
  }

  #compare(wanted: Json, actual: Json, type: GoType, place: Place): void {
    if (!fits(wanted, type)) return;
    if (type.kind === 'struct' || type.kind === 'map') {
      if (!isObject(wanted)) return;
      if (!isObject(actual)) this.#note(place, 'changed', wanted, actual);
      else if (type.kind === 'struct') this.#struct(wanted, actual, type, place);
      else this.#map(wanted, actual, type.item, place);
    } else if (type.kind === 'list') {
      if (!isList(wanted)) return;
      if (!isList(actual)) this.#note(place, 'changed', wanted, actual);
      else if (type.item.kind !== 'struct') this.#scalars(wanted, actual, type.item, place);
      else if (type.item.name === 'EnvVar') this.#env(wanted, actual, type.item, place);
      else this.#items(wanted, actual, type.item, place);
    } else if (!sameScalar(wanted, actual, type)) {
      this.#note(place, 'changed', wanted, actual);
    } else if (this.everything && wanted !== actual && type.kind === 'quantity') {
      this.#note(place, 'changed', wanted, actual, 'harmless');
    }
  }

  #struct(wanted: JsonObject, actual: JsonObject, type: StructType, place: Place): void {
    for (const key of Object.keys(wanted)) {
      const [value, found, fieldType] = [wanted[key], at(actual, key), type.fields.get(key)];
      // The server overwrites this deprecated alias.
      if (value === found || (key === 'serviceAccount' && wanted.serviceAccountName)) continue;
      if (fieldType ?? found !== undefined) this.field(value, found, fieldType ?? ANY, enter(place, key));
      else if (value !== null) this.#note(enter(place, key), 'dropped', value, undefined, 'unknown-key');
    }
    for (const key of this.everything ? Object.keys(actual) : []) {
      if (!Object.hasOwn(wanted, key))
        this.field(undefined, actual[key], type.fields.get(key) ?? ANY, enter(place, key));
    }
  }

  #map(wanted: JsonObject, actual: JsonObject, type: GoType, place: Place): void {
    for (const [key, value] of Object.entries(wanted)) {
      const found = at(actual, key);
      if (found !== undefined) this.#value(value, found, type, enter(place, key));
      // The server drops a null entry of a custom resource.
      else if (value !== null && fits(value, type)) this.#note(enter(place, key), 'dropped', value, undefined);
    }
    for (const key of this.everything ? Object.keys(actual) : []) {
      if (!Object.hasOwn(wanted, key)) this.#note(enter(place, key), 'added', undefined, actual[key]);
    }
  }

  /** A command line is one setting. Any other list of scalars is a set, which operators add to. */
  #scalars(wanted: Json[], actual: Json[], type: GoType, place: Place): void {
    if (!wanted.every((item) => fits(item, type))) return;
    if (place.step === 'command' || place.step === 'args') {
      const same =
        wanted.length === actual.length && wanted.every((item, index) => sameScalar(item, actual[index] ?? null, type));
      if (!same)
        this.#note(place, wanted.length > 0 ? 'changed' : 'added', wanted.length > 0 ? wanted : undefined, actual);
      return;
    }
    const [present, asked] = [new Set(actual), new Set(wanted)];
    wanted.forEach((item, index) => {
      if (item !== null && !present.has(item)) this.#note(enter(place, index), 'dropped', item, undefined);
    });
    this.#noteAdded(actual, place, (index) => !asked.has(actual[index] ?? null));
  }

  #items(wanted: Json[], actual: Json[], type: StructType, place: Place): void {
    const pairs = pairItems(wanted, actual, type, (left, right) => Comparison.#distance(left, right, type));
    wanted.forEach((item, index) => {
      const partner = pairs[index];
      if (partner !== undefined) this.#value(item, actual[partner] ?? null, type, enter(place, index, partner));
      else if (isObject(item) && isMeaningful(index, item, type))
        this.#note(enter(place, index), 'dropped', item, undefined);
    });
    const order = pairs.filter((partner) => partner !== undefined);
    const orderMatters = place.step === 'initContainers' || place.step === 'envFrom';
    if (orderMatters && order.some((partner, index) => partner < (order[index - 1] ?? 0))) {
      const label = (item: Json): Json => at(item, 'name') ?? item;
      this.#note(place, 'changed', wanted.map(label), actual.map(label), 'reordered');
    }
    this.#noteAdded(actual, place, (index) => !order.includes(index));
  }

  /** The last entry of a name is the one that the process sees. */
  #env(wanted: Json[], actual: Json[], type: StructType, place: Place): void {
    const lastIndexes = (list: Json[]): Map<unknown, number> =>
      new Map(list.map((item, index) => [at(item, 'name'), index]));
    const [asked, effective] = [lastIndexes(wanted), lastIndexes(actual)];
    for (const [name, index] of asked) {
      const [variable, partner] = [wanted[index], effective.get(name)];
      if (!isObject(variable) || typeof name !== 'string' || !fits(variable.value ?? null, STRING)) continue;
      if (partner === undefined) {
        this.#note(enter(place, index), 'dropped', variable, undefined);
        continue;
      }
      const winner = actual[partner] ?? null;
      const itemPlace = enter(place, index, partner);
      const differs = (other: Json): boolean =>
        (variable.value ?? '') !== (at(other, 'value') ?? '') ||
        !variable.valueFrom !== !at(other, 'valueFrom') ||
        (!!variable.valueFrom && Comparison.#distance(variable, other, type) >= LOSS_COST);
      if (!differs(winner)) continue;
      const shadowed = actual.some(
        (other, position) => position < partner && at(other, 'name') === name && !differs(other),
      );
      const plain = !variable.valueFrom && !at(winner, 'valueFrom');
      if (!shadowed && (variable.value || variable.valueFrom)) this.#value(variable, winner, type, itemPlace);
      else if (plain)
        this.#note(
          enter(itemPlace, 'value'),
          'changed',
          variable.value ?? '',
          at(winner, 'value') ?? '',
          shadowed ? 'shadowed' : undefined,
        );
      else this.#note(itemPlace, 'changed', variable, winner, shadowed ? 'shadowed' : undefined);
    }
    this.#noteAdded(actual, place, (index) => !asked.has(at(actual[index], 'name')));
  }

  static #distance(wanted: Json, actual: Json, type: GoType): number {
    const comparison = new Comparison(true);
    comparison.#value(wanted, actual, type, enter(undefined, 0));
    return comparison.mismatches.reduce((cost, mismatch) => cost + (isLoss(mismatch) ? LOSS_COST : 1), 0);
  }

  #noteAdded(actual: Json[], place: Place, isAdded: (index: number) => boolean): void {
    if (!this.everything) return;
    actual.forEach((item, index) => {
      if (isAdded(index)) this.#note(enter(place, index), 'added', undefined, item);
    });
  }

  #note(
    place: Place,
    change: Mismatch['change'],
    wanted: Json | undefined,
    actual: Json | undefined,
    nature?: Mismatch['nature'],
  ): void {
    const [path, actualPath]: [(string | number)[], (string | number)[]] = [[], []];
    for (let step: Place | undefined = place; step; step = step.parent) {
      path.unshift(step.step);
      actualPath.unshift(step.actualStep);
    }
    this.mismatches.push({ path, actualPath, change, wanted, actual, nature });
  }
}
