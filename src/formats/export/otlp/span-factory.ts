import { createHash } from 'node:crypto';
import { type Attributes, type HrTime, type Link, type SpanKind, SpanStatusCode, TraceFlags } from '@opentelemetry/api';
import { hrTimeDuration, parseTraceParent, TraceState } from '@opentelemetry/core';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { packageVersion } from '../../../os/package-files.js';
import type { Connection } from '../../../protocol/frame.js';
import { asString, type JsonObject, stringifyJson, withoutUndefined } from '../../../text/json.js';

export interface SpanFields {
  name: string;
  kind: SpanKind;
  connection: string;
  /** What tells the span from the others of its connection, and stays the same while the run grows. */
  identity: unknown[];
  parent?: ReadableSpan;
  startedAt: number;
  /** The end is null while the turn or call is open. */
  endedAt: number | null;
  /** The request's `_meta`, which may hold a trace context. */
  meta: JsonObject | null | undefined;
  errorType: string | undefined;
  errorMessage: string | undefined;
  attributes: Attributes;
}

/** Makes the finished spans of one run. Their ids come from the recording, so every export gives the same ones. */
export function spanMaker(run: string, byId: Map<string, Connection>): (fields: SpanFields) => ReadableSpan {
  const occurrences = new Map<string, number>();
  const instrumentationScope = { name: 'agent-taps', version: packageVersion() };
  // OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES outrank ours.
  const resource = resourceFromAttributes({ 'service.name': 'agent-taps' }).merge(
    detectResources({ detectors: [envDetector] }),
  );

  return ({ name, kind, parent, startedAt, endedAt, errorType, errorMessage, ...fields }) => {
    const connection = byId.get(fields.connection);
    const key = stringifyJson([run, connection?.id, connection?.startedAt, ...fields.identity]);
    // An id may be used again within a connection.
    const occurrence = (occurrences.get(key) ?? 0) + 1;
    occurrences.set(key, occurrence);
    const hash = createHash('sha256').update(`${key} ${occurrence}`).digest('hex');
    const parentSpanContext = parent?.spanContext();
    const traceId = parentSpanContext?.traceId ?? hash.slice(16, 48);
    const context = { traceId, spanId: hash.slice(0, 16), traceFlags: TraceFlags.SAMPLED };

    // A span must have an end. One that is not known gets no length, and an attribute that says why.
    const startTime = toHrTime(startedAt);
    const endTime = connection?.timed && endedAt !== null ? toHrTime(Math.max(startedAt, endedAt)) : startTime;
    const attributes: Attributes = {
      ...fields.attributes,
      'error.type': errorType,
      'agent_taps.run': run,
      'agent_taps.unfinished': endedAt === null || undefined,
      'agent_taps.untimed': !connection?.timed || undefined,
      'agent_taps.incomplete': !connection?.complete || undefined,
    };
    return {
      name,
      kind,
      spanContext: () => context,
      parentSpanContext,
      startTime,
      endTime,
      duration: hrTimeDuration(startTime, endTime),
      status: errorType ? { code: SpanStatusCode.ERROR, message: errorMessage } : { code: SpanStatusCode.UNSET },
      attributes: withoutUndefined(attributes),
      links: linksIn(fields.meta ?? {}),
      events: [],
      ended: true,
      resource,
      instrumentationScope,
      droppedAttributesCount: 0,
      droppedEventsCount: 0,
      droppedLinksCount: 0,
    };
  };
}

/** Rounds to the microsecond, which is all that a recorded time holds. */
function toHrTime(at: number): HrTime {
  const micros = Math.round(Math.max(0, at) * 1000);
  return [Math.floor(micros / 1e6), (micros % 1e6) * 1000];
}

function linksIn({ traceparent, tracestate }: JsonObject): Link[] {
  const context = parseTraceParent(asString(traceparent) ?? '');
  const traceState = typeof tracestate === 'string' ? new TraceState(tracestate) : undefined;
  return context ? [{ context: { ...context, traceState, isRemote: true } }] : [];
}
