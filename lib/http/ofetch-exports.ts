export { FetchError } from 'ofetch';
export type {
  $Fetch,
  FetchContext,
  FetchHook,
  FetchHooks,
  FetchOptions,
  FetchRequest,
  FetchResponse,
  IFetchError,
  MappedResponseType,
  ResolvedFetchOptions,
  ResponseType,
} from 'ofetch';
