// What other subjects use to get at a `source`.
export { basicAuth, type HttpRequest, type HttpResponse, httpRequest, redactUrl } from './http.ts';
export {
  chooseSource,
  type Digest,
  downloadPath,
  type FetchOptions,
  fetchSource,
  forgetDownload,
  isRemote,
  localPathOf,
  schemeOf,
} from './source.ts';
export { resolveSourceHash } from './source-hash.ts';
export { fetchVerified, HashMismatch, openSource, type Source, type SourceRequest } from './verified.ts';
