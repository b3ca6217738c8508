/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Plain workqueue code that says what workqueue does. It is built with and without the drop-in's
 * header, for unbound and for per-CPU queues, and every build must pass. BUILD names the build,
 * and UNBOUND is defined for those with unbound queues.
 */

#include "fixtures.h"
#include "items.h"
#include "queues.h"
#include "progress.h"
#include "settings.h"
#include "programs.h"
#include "system.h"

#define ORACLE_IN(tags, fn)	{ __stringify(BUILD) "_" #fn, fn, tags }
#define ORACLE(fn)		ORACLE_IN("quiet", fn)

const struct contract __PASTE(BUILD, _contracts)[] = {
	ORACLE(queue_and_cancel_from_every_context),
	ORACLE(delay_and_cancel_from_every_context),
#if KWS_HAVE_DISABLE_WORK
	ORACLE(disable_and_enable_from_every_context),
	ORACLE(disable_sync_waits_and_stays),
#endif
	ORACLE(delay_is_kept),
	ORACLE(timer_may_be_stopped_by_unconverted_code),
	ORACLE(flush_waits_for_the_last_submit),
	ORACLE(flush_ignores_a_later_submit),
	ORACLE(flush_ends_when_its_item_is_cancelled),
	ORACLE(flush_of_a_delayed_item_runs_it_now),
	ORACLE(cancel_sync_waits_for_its_own_run_alone),
	ORACLE(cancel_sync_stops_an_item_that_queues_itself),
	ORACLE(running_item_is_not_entered_again),
	ORACLE(address_of_a_running_item_can_be_reused),
	ORACLE(items_may_be_static_or_on_the_stack_or_free_themselves),
	ORACLE(rcu_item_waits_for_a_grace_period),
	ORACLE(item_goes_to_a_kernel_queue_and_back),
	ORACLE(queue_flush_waits_for_earlier_items_alone),
	ORACLE(queue_flush_ends_when_its_last_item_is_cancelled),
	ORACLE(backlog_can_be_cancelled_and_flushed),
	ORACLE(backlog_runs_without_a_flush),
	ORACLE(many_queue_flushes_overlap),
	ORACLE(items_that_queue_themselves_starve_nothing),
	ORACLE(drain_and_destroy_wait_for_chains),
	ORACLE(max_active_is_a_limit_and_a_promise),
	ORACLE(lowered_max_active_holds_after_a_short_item),
	ORACLE(max_active_is_per_cpu_unless_unbound),
	ORACLE(oldest_item_always_has_a_thread),
	ORACLE(full_queues_starve_no_other),
	ORACLE(computing_callbacks_hold_no_item_back),
	ORACLE(high_priority_holds),
	ORACLE(unconverted_code_may_share_a_handle),
	ORACLE(drain_waits_for_a_chain_through_unconverted_code),
	ORACLE(drained_queue_does_not_wait_for_another_queues_run),
	ORACLE(queue_makes_no_thread),
	ORACLE(item_below_max_active_has_its_place),
	ORACLE(places_that_one_cpu_has_used_serve_another),
	ORACLE_IN("quiet bare", another_queues_computing_holds_no_item_back),
	ORACLE(crowd_of_flushers_is_not_woken_in_vain),
	ORACLE_IN("quiet shell", queues_own_max_active_holds),
#ifdef UNBOUND
	ORACLE(callback_goes_on_when_its_cpu_is_taken),
	ORACLE(callbacks_that_sleep_and_then_compute_spread),
	ORACLE(item_starts_though_its_submitter_keeps_the_cpu),
	ORACLE_IN("quiet shell", machines_mask_holds),
	ORACLE_IN("quiet shell", queues_own_mask_and_nice_value_hold),
	ORACLE_IN("masked", mask_from_the_command_line_holds),
#endif
	ORACLE(the_right_side_ran_the_items),
	ORACLE_IN("quiet shell", random_programs_end),
	ORACLE_IN("large", random_programs_end_at_ten_times_the_size),
#ifdef CONFIG_SUSPEND
	ORACLE_IN("hotplug", items_outlast_their_cpu),
	ORACLE_IN("freezer", freezable_queue_rests_while_frozen),
	ORACLE_IN("freezer", items_within_max_active_finish_before_the_freeze),
	ORACLE_IN("freezer", suspend_waits_for_a_running_item),
	ORACLE_IN("freezer", queue_that_froze_without_a_thread_works_afterwards),
#endif
	ORACLE_IN("reclaim", stacked_reclaim_queues_need_no_thread_and_no_memory),
	{}
};
