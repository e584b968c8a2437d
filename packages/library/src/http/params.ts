import { type Args, param } from '@brine/plugin';

const text = param.text(null);
const flag = param.flag(false);
const dictionary = param.dict(null);
const NO_JAR = 'cookies are not kept; send a Cookie header';
const PYTHON_ONLY = 'it gives a Python object';

/** What Salt's `http.query` takes through its `**kwargs`. */
export const queryParams = {
  kwargs: param.ignoredKeywords(),
  method: param.text('GET'),
  params: param.value(null),
  data: param.value(null),
  data_file: text,
  data_render: flag,
  data_renderer: text,
  header_dict: dictionary,
  header_list: param.texts(null),
  header_file: text,
  header_render: flag,
  header_renderer: text,
  template_dict: dictionary,
  username: text,
  password: text,
  auth: param.texts(null),
  agent: text,
  formdata: flag,
  formdata_fieldname: text,
  formdata_filename: text,
  ca_bundle: text,
  verify_ssl: param.flag(null),
  cert: param.texts(null),
  opts: dictionary,
  raise_error: param.flag(true),
  decode_body: param.flag(true),
  decode: flag,
  decode_type: param.text('auto'),
  headers: flag,
  text: flag,
  text_out: text,
  decode_out: text,
  headers_out: text,
  test_url: text,
  // It names the fields to keep out of the log, and Brine logs none.
  hide_fields: param.texts(null),
  backend: text,
  cookies: param.unsupported(null, NO_JAR),
  persist_session: param.unsupported(false, NO_JAR),
  stream: param.unsupported(false, PYTHON_ONLY),
  handle: param.unsupported(false, PYTHON_ONLY),
};

export type QueryArgs = Args<typeof queryParams> & {
  readonly url: string;
  readonly status: boolean;
  readonly test: boolean;
};

export const wait_for = param.number(300);
export const request_interval = param.number(null);
