# frozen_string_literal: true

module PatchproofProbe
  # Reports the test files that do not load. Minitest and test-unit leave loading to whoever starts them.
  module Loading
    # The programs that do nothing but require one test file after another.
    LOADERS = /\A-e\z|rake_test_loader\.rb\z/.freeze

    # Goes in front of the `require` of top-level code, so that one broken file does not hide the results of the rest.
    module Require
      private

      def require(path)
        Loading.outermost?(path) ? Loading.guard(path) { super(path) } : super(path)
      end
    end

    @busy = @failed = false

    class << self
      def watch
        TOPLEVEL_BINDING.receiver.extend(Require) if LOADERS.match?($PROGRAM_NAME)
        pid = Process.pid
        # The first handler to be added is the last to run.
        at_exit { finish($!) if Process.pid == pid }
      end

      def outermost?(path)
        !@busy && !Report.open&.claimed && PatchproofProbe.test_file?(path)
      end

      def guard(path)
        @busy = true
        report = Report.current
        yield
      rescue SystemExit
        report.cut_short = true
        raise
      rescue ScriptError, StandardError => e
        @failed = true
        $stderr.puts(e.full_message)
        report.load_failure(path, "#{e.class}: #{e.message}")
        false
      ensure
        @busy = false
      end

      # Whether an error is an `exit` from a test file that was being loaded. Frameworks still run the tests they have.
      def exited?(error)
        error.is_a?(SystemExit) && !test_file_in(error).nil?
      end

      private

      def test_file_in(error)
        paths = (error.backtrace || []).map { |line| line[/\A.*?(?=:\d)/] }
        paths.find { |path| PatchproofProbe.test_file?(path) }
      end

      # Closes the report of a process whose framework never started, or never ended.
      def finish(error)
        report = Report.open
        if report&.claimed || (report && exited?(error))
          report.close(false)
        elsif error && !error.is_a?(SystemExit) && !error.is_a?(SignalException)
          crashed(error)
        elsif report
          report.load_failed? ? report.close(true) : report.discard
        end
        exit 1 if @failed
      end

      # A script that uses no framework is judged by its exit code: its error may well be a failed assertion.
      def crashed(error)
        file = test_file_in(error) || ($PROGRAM_NAME if PatchproofProbe.test_file?($PROGRAM_NAME))
        has_framework = defined?(::Minitest) || defined?(::Test::Unit)
        return unless Report.open || (file && (has_framework || error.is_a?(ScriptError)))

        Report.current.load_failure(file, "#{error.class}: #{error.message}")
        Report.current.close(true)
      end
    end
  end
end
