;;; sidecar-server.el --- The connection to Sidecar  -*- lexical-binding: t; -*-

;;; Commentary:

;; One server a project: starting it, telling it what the buffers hold, and
;; asking it.  Eglot runs one server a buffer, and that is the language's own,
;; so this is a separate connection.

;;; Code:

(require 'cl-lib)
(require 'jsonrpc)
(require 'project)
(require 'subr-x)
(require 'url-util)

(defgroup sidecar nil
  "Agents that explore and review code."
  :group 'tools)

(defcustom sidecar-command '("sidecar" "lsp")
  "The program that runs the server, and its arguments."
  :type '(repeat string)
  :risky t)

(defcustom sidecar-settings nil
  "Sidecar's editor settings, as a plist.  A server reads them when it starts."
  :type 'plist)

(defclass sidecar--connection (jsonrpc-process-connection)
  ((root :initarg :root :accessor sidecar--root)
   (ready :initform nil :accessor sidecar--ready)
   (waiting :initform nil :accessor sidecar--waiting
            :documentation "Functions to call once it is ready, newest first.")
   (tokens :initform nil :accessor sidecar--tokens
           :documentation "The progress tokens of the runs that it has yet to answer.")
   (tasks :initform nil :accessor sidecar--tasks
          :documentation "Its running tasks, as an alist by id, newest first.")
   (last-report :initform nil :accessor sidecar--last-report))
  "A connection to the server for one project.")

(defconst sidecar--request-cancelled -32800)

(defvar sidecar--servers nil
  "The running servers.")

(defvar-local sidecar--attached nil
  "The server that this buffer's file belongs to.")

(defvar-local sidecar--uri nil
  "The URI under which the server has this buffer open.")

(defvar-local sidecar--version nil
  "The `buffer-chars-modified-tick' of the text that the server has.")

(defvar sidecar--sync-timer nil)

(cl-defgeneric sidecar--handle (_server _method _params)
  "Handle a request or notification from the server."
  nil)

(cl-defmethod sidecar--handle (_server (_method (eql 'window/showMessage)) params)
  "Show the message in PARAMS."
  (sidecar--say (pcase (plist-get params :type) (1 'error) (2 'warning))
                "%s" (string-remove-prefix "Sidecar: " (plist-get params :message))))

(defun sidecar--say (face format &rest arguments)
  "Show FORMAT with ARGUMENTS in the echo area, in FACE."
  (message "%s" (propertize (concat "Sidecar: " (apply #'format-message format arguments)) 'face face)))

;;;; Files

(defun sidecar--uri-of (file)
  "The URI of FILE."
  (let ((path (directory-file-name (expand-file-name file))))
    (concat "file://" (unless (string-prefix-p "/" path) "/")
            (url-hexify-string path (url--allowed-chars (append '(?/ ?:) url-unreserved-chars))))))

(defun sidecar--file-of (uri)
  "The file that URI names."
  (let* ((escaped (replace-regexp-in-string "\\`file://\\|#.*" "" uri))
         (path (decode-coding-string (url-unhex-string (encode-coding-string escaped 'utf-8) t) 'utf-8-unix)))
    (if (eq system-type 'windows-nt) (string-remove-prefix "/" path) path)))

(defun sidecar--plain-file-p ()
  "Whether this buffer holds a local text file.
A remote, compressed or encrypted file is not one."
  (and buffer-file-name
       enable-multibyte-characters
       (not (find-file-name-handler buffer-file-name 'insert-file-contents))))

(defun sidecar--point-at (position)
  "The place in this widened buffer of the LSP POSITION."
  (save-excursion
    (goto-char (point-min))
    (forward-line (plist-get position :line))
    (min (+ (point) (plist-get position :character)) (pos-eol))))

(defun sidecar--region-of (range)
  "The start and end in this buffer of the LSP RANGE, as a list."
  (save-restriction
    (widen)
    (list (sidecar--point-at (plist-get range :start)) (sidecar--point-at (plist-get range :end)))))

(defun sidecar--range-of (start end)
  "The LSP range from START to END."
  (cl-flet ((position (place)
              (goto-char place)
              (list :line (1- (line-number-at-pos)) :character (- place (pos-bol)))))
    (save-excursion
      (save-restriction
        (widen)
        (list :start (position start) :end (position end))))))

;;;; Starting and stopping

(defun sidecar--project-root ()
  "The root of this buffer's project, else of a running server that it is under."
  (if-let* ((project (project-current)))
      (expand-file-name (project-root project))
    (cl-find-if (lambda (root) (file-in-directory-p default-directory root))
                (mapcar #'sidecar--root sidecar--servers))))

(defun sidecar--server-at (root)
  "The running server for ROOT, or nil."
  (cl-find root sidecar--servers :key #'sidecar--root :test #'equal))

(defun sidecar--start (root)
  "Start and return a server for ROOT."
  (when (file-remote-p root)
    (user-error "Sidecar works only on local files"))
  (unless (executable-find (car sidecar-command))
    (user-error "Cannot run `%s': install Sidecar's server, or set `sidecar-command'" (car sidecar-command)))
  (let* ((name (concat "sidecar " (abbreviate-file-name root)))
         (default-directory root)
         (server (apply #'make-instance 'sidecar--connection
                        :name name :root root
                        :request-dispatcher #'sidecar--handle
                        :notification-dispatcher #'sidecar--handle
                        :on-shutdown #'sidecar--on-exit
                        :process (lambda ()
                                   (make-process :name name :command sidecar-command :connection-type 'pipe
                                                 :coding 'utf-8-emacs-unix :noquery t
                                                 :stderr (get-buffer-create (format "*%s stderr*" name))))
                        ;; The log holds each text that is sent, so it needs a limit.
                        (if (slot-exists-p 'sidecar--connection '-events-buffer-config)
                            '(:events-buffer-config (:size 200000 :format full))
                          '(:events-buffer-scrollback-size 200000)))))
    (push server sidecar--servers)
    (jsonrpc-async-request
     server :initialize
     (list :processId (emacs-pid)
           :clientInfo (list :name "Emacs" :version emacs-version)
           :initializationOptions '(:announceBreaks t)
           :rootUri (sidecar--uri-of root)
           :workspaceFolders (vector (list :uri (sidecar--uri-of root) :name root))
           :capabilities '( :general (:positionEncodings ["utf-32"])
                            :window (:showDocument (:support t))
                            :workspace (:workspaceEdit ( :documentChanges t
                                                         :resourceOperations ["create" "delete"]))
                            :textDocument ( :publishDiagnostics (:versionSupport t :dataSupport t)
                                            :codeAction (:codeActionLiteralSupport
                                                         (:codeActionKind (:valueSet ["quickfix"]))))))
     :timeout nil
     :success-fn (lambda (_) (sidecar--on-ready server)))
    server))

(defun sidecar--on-ready (server)
  "Tell SERVER of the settings and the buffers, then do what waited for it."
  (setf (sidecar--ready server) t)
  (jsonrpc-notify server :initialized (make-hash-table))
  (when sidecar-settings
    (jsonrpc-notify server :workspace/didChangeConfiguration `(:settings (:sidecar ,sidecar-settings))))
  (sidecar--sync-all)
  (mapc #'funcall (nreverse (cl-shiftf (sidecar--waiting server) nil)))
  (force-mode-line-update t))

(defun sidecar--on-exit (server)
  "Forget SERVER, whose process has ended.  The next command starts another."
  (when (memq server sidecar--servers)
    (setq sidecar--servers (delq server sidecar--servers))
    (sidecar--say 'error "the server stopped; its log is in the buffer %s" (jsonrpc-events-buffer server)))
  (dolist (buffer (buffer-list))
    (with-current-buffer buffer
      (when (eq sidecar--attached server)
        (sidecar--detach))))
  (force-mode-line-update t))

(defun sidecar--stop (server)
  "Ask SERVER to end."
  (setq sidecar--servers (delq server sidecar--servers))
  (jsonrpc-async-request server :shutdown nil
                         :success-fn (lambda (_) (jsonrpc-notify server :exit nil))
                         :error-fn #'ignore
                         :timeout-fn (lambda () (jsonrpc-shutdown server))))

;;;; Buffers

(defun sidecar--attach (server)
  "Keep SERVER told of this buffer's text."
  (unless (eq sidecar--attached server)
    (sidecar--detach)
    (setq sidecar--attached server)
    (add-hook 'after-change-functions #'sidecar--sync-soon nil t)
    (add-hook 'after-save-hook #'sidecar--saved nil t)
    (add-hook 'kill-buffer-hook #'sidecar--detach nil t)
    (add-hook 'change-major-mode-hook #'sidecar--detach nil t)
    (sidecar--sync)))

(defun sidecar--detach ()
  "Tell the server that this buffer is closed."
  (when (and sidecar--uri (memq sidecar--attached sidecar--servers))
    (jsonrpc-notify sidecar--attached :textDocument/didClose `(:textDocument (:uri ,sidecar--uri))))
  (setq sidecar--attached nil sidecar--uri nil sidecar--version nil)
  (remove-hook 'after-change-functions #'sidecar--sync-soon t)
  (remove-hook 'after-save-hook #'sidecar--saved t)
  (remove-hook 'kill-buffer-hook #'sidecar--detach t)
  (remove-hook 'change-major-mode-hook #'sidecar--detach t))

(defun sidecar--text ()
  "This buffer's whole text.  JSON cannot carry a raw byte, so each becomes U+FFFD."
  (save-restriction
    (widen)
    (replace-regexp-in-string "[^\0-\ud7ff\ue000-\U0010ffff]" "\ufffd"
                              (buffer-substring-no-properties (point-min) (point-max)) t t)))

(defun sidecar--sync ()
  "Send this buffer's text, if the server does not have it."
  (when (and (memq sidecar--attached sidecar--servers)
             (sidecar--ready sidecar--attached)
             (not (eql sidecar--version (buffer-chars-modified-tick))))
    (setq sidecar--version (buffer-chars-modified-tick))
    (if sidecar--uri
        (jsonrpc-notify sidecar--attached :textDocument/didChange
                        `( :textDocument (:uri ,sidecar--uri :version ,sidecar--version)
                           :contentChanges [(:text ,(sidecar--text))]))
      (setq sidecar--uri (sidecar--uri-of buffer-file-name))
      (jsonrpc-notify sidecar--attached :textDocument/didOpen
                      `(:textDocument ( :uri ,sidecar--uri :version ,sidecar--version :text ,(sidecar--text)
                                        :languageId ,(replace-regexp-in-string
                                                      "\\(-ts\\)?-mode\\'" "" (symbol-name major-mode))))))))

(defun sidecar--sync-all ()
  "Send the text of each buffer that has changed."
  (dolist (buffer (buffer-list))
    (when (buffer-live-p buffer)
      (with-current-buffer buffer (sidecar--sync)))))

(defun sidecar--sync-soon (&rest _)
  "Send the changed buffers after a pause in the typing."
  (when sidecar--sync-timer
    (cancel-timer sidecar--sync-timer))
  (setq sidecar--sync-timer (run-with-timer 0.3 nil #'sidecar--sync-all)))

(defun sidecar--saved ()
  "Tell the server that this buffer has been saved, once it is ready."
  (sidecar--sync)
  (let ((notify (apply-partially #'jsonrpc-notify sidecar--attached :textDocument/didSave
                                 `(:textDocument (:uri ,(sidecar--uri-of buffer-file-name))))))
    (if (sidecar--ready sidecar--attached)
        (funcall notify)
      (push notify (sidecar--waiting sidecar--attached)))))

;;;; Requests

(defun sidecar--request (server method params &optional callback on-error)
  "Send METHOD with PARAMS to SERVER once it is ready.
CALLBACK gets the result.  An error is shown, after a call of ON-ERROR."
  (if (not (sidecar--ready server))
      (push (lambda () (sidecar--request server method params callback on-error)) (sidecar--waiting server))
    (sidecar--sync-all)
    (jsonrpc-async-request server method (or params (make-hash-table))
                           :timeout nil
                           :success-fn (or callback #'ignore)
                           :error-fn (lambda (failure)
                                       (funcall (or on-error #'ignore))
                                       (unless (eql (plist-get failure :code) sidecar--request-cancelled)
                                         (sidecar--say 'error "%s" (plist-get failure :message)))))))

(defun sidecar--ask (server method params)
  "Return SERVER's result for METHOD with PARAMS.
This waits, so it is for quick requests."
  (while (and (not (sidecar--ready server)) (jsonrpc-running-p server))
    (accept-process-output nil 0.1))
  (sidecar--sync-all)
  (condition-case failure
      (jsonrpc-request server method (or params (make-hash-table)) :timeout 60)
    (jsonrpc-error (user-error "Sidecar: %s" (alist-get 'jsonrpc-error-message (cddr failure))))))

(defun sidecar--execute (server command &rest arguments)
  "Run SERVER's COMMAND with ARGUMENTS.  It shows its own result."
  (sidecar--request server :workspace/executeCommand (list :command command :arguments (vconcat arguments))))

(provide 'sidecar-server)
;;; sidecar-server.el ends here
