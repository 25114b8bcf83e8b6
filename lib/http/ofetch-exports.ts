// All of ofetch's names, so that changing the import is enough. Those that send are guarded.
export { createFetch, fetch, ofetch } from './default-fetch';
export { AbortController, createFetchError, FetchError, Headers } from 'ofetch';
export type {
  $Fetch,
  CreateFetchOptions,
  Fetch,
  FetchContext,
  FetchHook,
  FetchHooks,
  FetchOptions,
  FetchRequest,
  FetchResponse,
  GlobalOptions,
  IFetchError,
  MappedResponseType,
  ResolvedFetchOptions,
  ResponseMap,
  ResponseType,
  SearchParameters,
} from 'ofetch';
