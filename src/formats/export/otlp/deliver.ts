import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { DiagLogLevel, diag } from '@opentelemetry/api';
import { type ExportResult, ExportResultCode } from '@opentelemetry/core';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import type { ReadableSpan } from '@opentelemetry/sdk-trace-base';
import { codeOf, messageOf, TapsError } from '../../../text/errors.js';
import { asObject } from '../../../text/json.js';
import { excerpt, plural, printable } from '../../../text/text.js';

const BATCH_SPANS = 512;
/** Collectors limit the size of a request. */
const BATCH_CHARACTERS = 1_000_000;
const OPENING = '{"resourceSpans":[';
const CLOSING = ']}';

/** Writes one OTLP JSON request on one line, and ends the stream. */
export async function writeSpans(spans: ReadableSpan[], output: Writable): Promise<void> {
  function* text(): Generator<string> {
    yield OPENING;
    let separator = '';
    for (const batch of batchesOf(spans)) {
      const request = new TextDecoder().decode(JsonTraceSerializer.serializeRequest(batch));
      yield separator + printable(request.slice(OPENING.length, -CLOSING.length));
      separator = ',';
    }
    yield `${CLOSING}\n`;
  }
  await pipeline(Readable.from(text()), output);
}

/** Sends spans by OTLP over HTTP, and throws unless all were taken. An address with no path gets the standard one. */
export async function sendSpans(spans: ReadableSpan[], endpoint: URL): Promise<void> {
  const url = new URL(endpoint);
  if (url.pathname === '/') url.pathname = '/v1/traces';
  let problem: string | undefined;
  // The exporter counts a partial success as a success, and tells only its log.
  const warn = (message: string, detail: unknown): void => {
    if (!message.includes('Partial Success')) return;
    const { rejectedSpans = 0, errorMessage = 'no reason given' } = asObject(JSON.parse(String(detail)));
    if (Number(rejectedSpans) > 0)
      problem = `it rejected ${plural(Number(rejectedSpans), 'span')} (${excerpt(String(errorMessage), 300)})`;
  };
  const ignore = (): void => {};
  diag.setLogger({ warn, error: ignore, info: ignore, debug: ignore, verbose: ignore }, DiagLogLevel.WARN);
  const exporter = new OTLPTraceExporter({ url: url.href });
  try {
    let sent = 0;
    for (const batch of batchesOf(spans)) {
      const { code, error } = await new Promise<ExportResult>((resolve) => exporter.export(batch, resolve));
      if (code !== ExportResultCode.SUCCESS) problem = describeFailure(error);
      if (problem !== undefined) {
        const progress = sent > 0 ? ` It had taken ${sent} of ${plural(spans.length, 'span')}.` : '';
        // The rest of the address may hold a credential.
        throw new TapsError('USAGE', `The export to ${url.origin}${url.pathname} failed: ${problem}.${progress}`);
      }
      sent += batch.length;
    }
  } finally {
    await exporter.shutdown();
    diag.disable();
  }
}

function describeFailure(error: Error | undefined): string {
  const { code, data } = asObject(error);
  if (typeof code !== 'number') return messageOf(error) || codeOf(error);
  return `HTTP ${code} ${excerpt(messageOf(error))}${data ? ` (${excerpt(String(data), 300)})` : ''}`;
}

function* batchesOf(spans: ReadableSpan[]): Generator<ReadableSpan[]> {
  let batch: ReadableSpan[] = [];
  let characters = 0;
  for (const span of spans) {
    batch.push(span);
    for (const value of Object.values(span.attributes)) characters += String(value).length;
    if (batch.length < BATCH_SPANS && characters < BATCH_CHARACTERS) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
