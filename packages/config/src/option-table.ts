// What Brine does with each of Salt's options. A name that ends in `*` stands for a family; exact names win.

/** Options that Brine acts on, by the kind of value that they take. */
export const IMPLEMENTED = {
  flag: `
    events_insecure_auth permissive_acl sudo_acl
    autoload_dynamic_modules clean_dynamic_modules python_long_tail
    allow_minion_key_revoke archive_jobs auth_events auto_accept beacons_before_connect
    cli_summary cmd_safe color enable_fqdns_grains
    enable_gpu_grains enable_legacy_startup_events enable_lspci enforce_mine_cache event_length_prefix failhard
    ext_pillar_first gpg_cache gpg_decrypt_must_succeed
    file_recv
    fileserver_events git_pillar_insecure_auth git_pillar_ssl_verify gitfs_insecure_auth gitfs_ssl_verify
    git_pillar_includes gitfs_disable_saltenv_mapping
    fileserver_followsymlinks fileserver_ignoresymlinks grains_deep_merge ipv6 jinja_lstrip_blocks jinja_trim_blocks
    job_cache job_cache_store_endtime local local_state lock_saltenv master_tops_first mine_enabled mine_return_job
    minion_data_cache
    minion_data_cache_events minion_id_caching minion_id_lowercase multifunc_ordered open_mode permissive_pki_access
    pillar_includes_override_sls pillar_mask_output pillar_merge_lists pillar_opts pillar_raise_on_missing
    pillar_safe_render_error pillarenv_from_saltenv ping_on_rotate preserve_minion_cache recon_randomize
    rejected_retry remote_root_key rotate_aes_key runner_returns show_jid show_timeout sign_pub_messages
    state_auto_order state_compress_ids state_events state_output_diff state_output_pct state_output_profile
    state_verbose strict_exit strip_colors tcp_keepalive test use_master_when_local verify_env zmq_filtering
    master_sign_pubkey master_use_pubkey_signature order_masters
    always_verify_signature master_failback master_shuffle random_master verify_master_pubkey_sign
    live_progress presence_events scheduler_before_connect`,
  integer: `
    eauth_max_failures
    auth_tries batch_safe_limit event_return_queue file_buffer_size http_max_body keysize log_rotate_backup_count
    log_rotate_max_bytes master_outage_timeout master_tries max_minions max_pending_keys minimum_auth_version nested_indent
    process_count_max proxy_port reactor_worker_hwm reactor_worker_threads request_channel_tries
    returner_log_max_bytes salt_cp_chunk_size state_max_parallel tcp_keepalive_idle worker_threads zmq_backlog
    tcp_keepalive_cnt tcp_keepalive_intvl zmq_heartbeat_ivl zmq_heartbeat_timeout`,
  number: `
    eauth_failure_window rest_timeout token_expire
    git_pillar_update_interval gitfs_update_interval
    python_call_timeout
    master_alive_interval master_failback_interval syndic_wait
    acceptance_wait_time acceptance_wait_time_max auth_timeout autosign_timeout batch_wait
    event_return_queue_max_seconds file_recv_max_size gather_job_timeout grains_refresh_every http_connect_timeout
    gpg_cache_ttl
    http_request_timeout keep_jobs keep_jobs_seconds loop_interval mine_interval publish_session publish_timeout
    random_startup_delay recon_default recon_max request_channel_timeout request_server_ttl returner_log_max_age
    cluster_timeout timeout worker_idle_timeout`,
  port: 'master_port publish_port ret_port syndic_master_port',
  text: `
    api_logfile api_pidfile auth.pam.python auth.pam.service sharedsecret token_file
    git_pillar_base git_pillar_fallback git_pillar_passphrase git_pillar_password git_pillar_privkey
    git_pillar_proxy git_pillar_root git_pillar_user gitfs_base gitfs_fallback gitfs_passphrase gitfs_password
    gitfs_privkey gitfs_proxy gitfs_root gitfs_user git_pillar_branch git_pillar_env gitfs_mountpoint
    python_interpreter transport
    cluster_id store_url
    master_pubkey_signature master_sign_key_name signing_key_pass
    syndic_failover syndic_finger syndic_log_file syndic_master syndic_mode syndic_pidfile syndic_user
    append_domain autoreject_file autosign_file autosign_grains_dir backup_mode ca_bundle cachedir conf_file
    decrypt_pillar_default decrypt_pillar_delimiter gpg_keydir
    default_top encryption_algorithm environment ext_job_cache extension_modules hash_type id interface key_logfile
    key_pass log_datefmt log_datefmt_logfile log_dir log_file log_fmt_console log_fmt_logfile master master_finger
    master_id master_job_cache master_type output output_file pidfile pillar_source_merging_strategy pillarenv pki_dir
    proxy_host proxy_password proxy_username publish_signing_algorithm renderer root_dir saltenv signing_algorithm
    sock_dir source_address state_output state_top state_top_saltenv top_file top_file_merging_strategy user`,
  texts: `
    git_pillar_ref_types git_pillar_refspecs gitfs_ref_types gitfs_refspecs gitfs_saltenv_blacklist
    gitfs_saltenv_whitelist
    syndic_ids
    netapi_enable_clients
    beacons_dirs engines_dirs grains_dirs module_dirs pillar_dirs returner_dirs runner_dirs states_dirs utils_dirs
    append_minionid_config_dirs auth_events_autosign_grains autosign_grains cmd_blacklist_glob cmd_whitelist_glob
    decrypt_pillar_renderers exclude_ext_pillar on_demand_ext_pillar pass_to_ext_pillars
    default_include disable_modules disable_states disabled_requisites env_order event_return event_return_blacklist
    event_return_whitelist file_ignore_glob file_ignore_regex fileserver_backend fileserver_symlink_targets
    grains_blacklist include no_proxy renderer_blacklist renderer_whitelist return schedule_returner
    secret_pillar start_event_grains
    whitelist_modules whitelist_state_modules`,
  level: 'log_level log_level_logfile',
  roots: 'file_roots pillar_roots',
  dict: `
    external_auth publisher_acl publisher_acl_blacklist rest_cherrypy
    beacons
    grains health jinja_env jinja_sls_env log_granular_levels metrics mine_functions mine_get nodegroups peer peer_run
    master_tops
    drift providers
    reactor_limits schedule`,
  any: `
    gitfs_remotes gitfs_saltenv ssl
    password token_expire_user_override username
    extmod_blacklist extmod_whitelist
    batch batch_safe_size engines file_client global_state_conditions minion_id_remove_domain output_indent reactor
    decrypt_pillar ext_pillar
    sls_list startup_states state_aggregate state_queue state_tabular`,
} as const;

/** The values that an option may take, where they are few. */
export const CHOICES: Readonly<Record<string, string>> = {
  encryption_algorithm: 'OAEP-SHA1 OAEP-SHA224',
  signing_algorithm: 'PKCS1v15-SHA1 PKCS1v15-SHA224',
  publish_signing_algorithm: 'PKCS1v15-SHA1 PKCS1v15-SHA224',
  hash_type: 'md5 sha1 sha224 sha256 sha384 sha512',
  transport: 'zeromq tcp',
  file_client: 'remote local',
  syndic_failover: 'random ordered',
  syndic_mode: 'sync cluster',
  master_type: 'str failover disable',
  fileserver_backend: 'roots gitfs git',
  top_file_merging_strategy: 'merge merge_all same',
  pillar_source_merging_strategy: 'smart recurse overwrite list none',
};

/** Options that would change results, and that Brine lacks. Setting one is an error. */
export const REFUSED = {
  both: `
    cache discovery fips_mode ipc_mode keys.cache_driver
    outputter_dirs transport_opts`,
  master: `
    eauth_acl_module drop_messages_signature_fail enable_ssh_minions
    require_minion_sign_messages`,
  minion: `
    id_function master_uri_format minion_sign_messages
    module_executors render_dirs snapper_states
    source_interface_name source_publish_port source_ret_port sudo_user`,
} as const;

/** Tuning, and settings of features that are off unless a refused option turns them on. Setting one warns. */
export const IGNORED = `
  add_proxymodule_to_opts auth_* bootstrap_delay cache_*
  client_acl_verify cluster_* color_theme con_cache cython_enable decrypt_pillar_*
  detect_remote_minions disable_aes_with_tls disable_returners discovery_insecure_auth django_* dummy_pub eauth_*
  enable_zip_modules event_* events_insecure_auth features fileserver_* git_pillar_*
  gitfs_* gpg_* grains_* hgfs_* http_* ipc_write_buffer keep_acl_in_token key_cache log_fmt_* maintenance_* master_*
  max_event_size max_open_files memcache_* min_extra_mods minion_jid_queue_hwm minion_restart_command
  minionfs_* modules_max_memory multiprocessing mworker_* netapi_* on_demand_ext_pillar optimization_order pass_*
  password permissive_* pillar.cache_driver pillar_cache* pillar_version ping_* proxy_* pub_* publish_* publisher_*
  queue_dirs random_reauth_delay range_server reactor_* regen_thin remote_minions_port
  req_server_niceness request_server_aes_session resolve_dns_fallback resource_pillar_key rest_timeout
  restart_on_error retry_dns* return_retry_* roots_update_interval s3fs_* saltpip_*
  search serial snapper_* sock_pool_size sqlite_queue_dir ssh_* svnfs_* syndic_* tcp_* thin_* thorium*
  token_* tracing unique_jid update_* use_os_truststore username winrepo_* worker_pools* zmq_*`;
