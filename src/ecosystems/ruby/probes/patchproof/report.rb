# frozen_string_literal: true

module PatchproofProbe
  ROOT = Dir.pwd
  TEST_FILE = %r{(\A|/)((?!(test|spec)_helper)(test|spec|tc)_[^/]*|[^/]*_(test|spec))\.rb\z}.freeze

  # Whether a path names one of the project's test files. An installed gem may have a `test_case.rb`.
  def self.test_file?(path)
    full = File.expand_path(path.to_s, ROOT)
    TEST_FILE.match?(full) && full.start_with?("#{ROOT}/") && !full[ROOT.size..-1].match?(%r{\A/(lib|vendor)/(?!.*_(test|spec)\.rb)})
  end

  ONLY = File.expand_path("../only", __dir__).then { |path| File.readlines(path, chomp: true) if File.exist?(path) }

  # Whether the tests of a file are to run.
  def self.wanted?(file)
    ONLY.nil? || file.nil? || ONLY.include?(File.expand_path(file, ROOT))
  end

  # Whether a class of tests is to run, given the files of its tests. It runs whole if a wanted file holds it or any of them.
  def self.wanted_class?(suite, files)
    home = Object.const_source_location(suite.name)&.first if suite.name.to_s.match?(/\A[A-Z]\w*(::[A-Z]\w*)*\z/)
    [*files, home].compact.any? { |file| wanted?(file) }
  rescue StandardError
    true
  end

  # The file of events for one run of a framework, from the loading of its tests to its end.
  class Report
    FOLDER = File.expand_path("../results", __dir__)
    MAX_MESSAGE = 4000

    class << self
      attr_accessor :open

      def current
        self.open ||= new
      end

      # The report for a framework that is starting. Nothing if a test started it, since its results are that test's.
      def claim
        return if ENV.key?("PATCHPROOF_RUNNER") || open&.claimed

        mark("ruby")
        current.tap { |report| report.claimed = true }
      end

      # Tells the processes that tests start not to report. Bundler can give those the environment that it first saw.
      def mark(runner)
        ENV["PATCHPROOF_RUNNER"] = runner
        original = defined?(::Bundler::ORIGINAL_ENV) && ::Bundler::ORIGINAL_ENV
        return if !original || original.frozen?

        runner ? original.store("PATCHPROOF_RUNNER", runner) : original.delete("PATCHPROOF_RUNNER")
      end
    end

    # `cut_short` means that the process began to exit while tests were still being loaded.
    attr_accessor :claimed, :cut_short

    def initialize
      @pid = Process.pid
      @claimed = @cut_short = @load_failed = false
      @tests = []
      @path = File.join(FOLDER, "#{Process.clock_gettime(Process::CLOCK_REALTIME, :microsecond)}-#{@pid}.events")
      # It stays open, since tests may fake the file system.
      @file = File.open(@path, "ab")
      @file.sync = true
      write(event: "begin")
    end

    def load_failed?
      @load_failed
    end

    # `position` orders the tests of a file.
    def test(names, file, position, status, message)
      name = names.map { |part| utf8(part).strip }.reject(&:empty?).join(" > ")
      @tests << [position, { event: "test", name: name, file: absolute(file), status: status, message: message }]
    end

    def load_failure(file, message)
      @load_failed = true
      write(event: "load", file: absolute(file), message: message)
    end

    # Tests run in random order. They are written in that of their source, so that namesakes pair up between runs.
    def close(complete)
      return if @pid != Process.pid || @file.closed?

      sorted = @tests.each_with_index.sort_by { |(position, event), index| [event[:file].to_s, position, index] }
      sorted.each { |(_, event), _| write(event) }
      write(event: "end") if complete && !cut_short
      @file.close
      Report.open = nil
      Report.mark(nil) if claimed
    end

    def discard
      close(false)
      File.delete(@path)
    end

    private

    def absolute(file)
      file && File.expand_path(file, ROOT)
    end

    def write(event)
      fields = event.compact.map { |key, value| %("#{key}":"#{escape(utf8(value)[0, MAX_MESSAGE])}") }
      @file.write("{#{fields.join(",")}}\n") unless @file.closed?
    end

    def utf8(value)
      value.to_s.dup.force_encoding(Encoding::UTF_8).scrub
    end

    def escape(text)
      text.gsub(/["\\\x00-\x1f]/) { |character| format("\\u%04x", character.ord) }
    end
  end
end
