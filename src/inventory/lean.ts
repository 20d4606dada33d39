// A scan that only reports need not hold objects whole. Repairs archive them and the screen shows them, so those do.
import { shareParts } from '../json/share.ts';
import { at, listAt, objectAt, type JsonObject } from '../json/value.ts';
import { finalizersOf, kindOf } from '../objects/metadata.ts';

/** Gives the filter for one listing. Neighbours in a list are mostly replicas of one job, and so much alike. */
export function leanObjects(): (object: JsonObject) => JsonObject {
  let previous: JsonObject = {};
  return (object) => {
    if (kindOf(object) === 'Pod' && !wasTouched(object)) objectAt(object, 'metadata').managedFields = [];
    shareParts(object, previous);
    return (previous = object);
  };
}

/** managedFields are half of a pod, and are read only to tell who changed it after its creator, or who holds it. */
function wasTouched(pod: JsonObject): boolean {
  const writers = listAt(pod, 'metadata', 'managedFields').filter((entry) => at(entry, 'subresource') !== 'status');
  return writers.length > 1 || finalizersOf(pod).length > 0;
}
