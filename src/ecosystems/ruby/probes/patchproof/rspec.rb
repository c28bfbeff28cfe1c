# frozen_string_literal: true

module PatchproofProbe
  # A shared example belongs to the file that includes it.
  def self.spec_file(example)
    example.metadata[:rerun_file_path] || example.file_path
  end

  # Chooses among the examples that RSpec's own filters have left. Every file is still loaded, since any of them may
  # hold hooks, shared examples or a focus.
  module RSpecWorld
    def ordered_example_groups
      return super if ENV.key?("PATCHPROOF_RUNNER")

      ::RSpec.configuration.fail_if_no_examples = false if ::RSpec.configuration.respond_to?(:fail_if_no_examples=)
      example_groups.flat_map(&:descendants).each do |group|
        filtered_examples[group] = filtered_examples[group].select do |example|
          [PatchproofProbe.spec_file(example), example.file_path].any? { |file| PatchproofProbe.wanted?(file) }
        end
      end
      super
    end
  end

  # Keeps one broken file from hiding the results of the rest. RSpec still exits with a failure.
  module RSpecConfiguration
    def load_spec_files(*)
      report = Report.current unless ENV.key?("PATCHPROOF_RUNNER")
      super.tap { ::RSpec.world.wants_to_quit = false if report&.load_failed? }
    end
  end

  # Listens inside RSpec's reporter. A formatter would displace the default one, and with it the log.
  module RSpecReporter
    def start(expected, *)
      @patchproof_report = Report.claim
      @patchproof_remaining = expected
      super
    end

    def example_finished(example)
      if (report = patchproof_report)
        @patchproof_remaining -= 1
        result = example.execution_result
        # A dry run calls every example passed.
        ran = result.status != :pending && !::RSpec.configuration.dry_run?
        names = example.example_group.parent_groups.reverse.map(&:description) << example.description
        position = example.metadata[:scoped_id].to_s.split(":").map(&:to_i)
        report.test(names, PatchproofProbe.spec_file(example), position, ran ? result.status : "skipped", result.exception&.message)
      end
      super
    end

    # An error while a file is loaded, or in a hook that belongs to no example.
    def notify_non_example_exception(error, context)
      report = patchproof_report || (Report.current unless ENV.key?("PATCHPROOF_RUNNER"))
      file = context[/loading (.+\.rb)/, 1]
      report&.cut_short = true if error.is_a?(SystemExit)
      report&.load_failure((file if PatchproofProbe.test_file?(file)), "#{error.class}: #{error.message}")
      super
    end

    # One red example must not hide the results of the rest.
    def fail_fast_limit_met?
      patchproof_report ? false : super
    end

    def finish(*)
      report = patchproof_report
      report&.close(@patchproof_remaining <= 0 || (report.load_failed? && $!.nil?))
      super
    end

    private

    def patchproof_report
      @patchproof_report if defined?(@patchproof_report)
    end
  end
end
